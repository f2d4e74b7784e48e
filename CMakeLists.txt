# Builds the C, C++ and Fortran interfaces. docs/c-cpp-fortran.md describes the options.
cmake_minimum_required(VERSION 3.18)
file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(anydevice VERSION ${version} LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(device-c/cmake/anydeviceTargets.cmake)
find_package(Threads REQUIRED)
find_program(ANYDEVICE_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(ANYDEVICE_CARGO_PROFILE release CACHE STRING "Cargo's profile: release or dev")
set(ANYDEVICE_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
option(ANYDEVICE_MPI "Let communicators be made from those of MPI" OFF)
set(features "")
if(ANYDEVICE_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
  set(features --features mpi)
endif()

string(TOLOWER "${DEVICE_BACKEND}" backend)
if(NOT backend MATCHES "^(cuda|hip|none|)$")
  message(FATAL_ERROR "DEVICE_BACKEND is ${DEVICE_BACKEND}: anydevice serves cuda and hip")
endif()
# The architecture alone decides the vendor. Without one, the environment names the targets.
string(REPLACE ";" " " targets "${DEVICE_ARCH}")
set(environment "CXX=${CMAKE_CXX_COMPILER}")
if(NOT targets MATCHES "^(none|)$")
  list(APPEND environment "ANYDEVICE_TARGETS=${targets}")
endif()

string(REGEX REPLACE "^dev$" debug folder "${ANYDEVICE_CARGO_PROFILE}")
set(built "${ANYDEVICE_CARGO_TARGET_DIR}/${folder}/libanydevice_c")
# The loader looks for the shared library under this name.
set(shared_library "${PROJECT_BINARY_DIR}/libanydevice.so.0")
add_custom_target(anydevice-cargo ALL
  COMMAND "${CMAKE_COMMAND}" -E env ${environment} "${ANYDEVICE_CARGO}" build --locked
    --package device-c ${features} --profile ${ANYDEVICE_CARGO_PROFILE} --target-dir "${ANYDEVICE_CARGO_TARGET_DIR}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}.so" "${shared_library}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  BYPRODUCTS "${built}.a" "${built}.so" "${shared_library}"
  USES_TERMINAL VERBATIM)

# What a parent project links. It holds the whole library, so it is all that the parent installs.
if(DEVICE_STATIC)
  add_library(device STATIC device-c/cmake/device.cpp)
  # Cargo's archive is taken as it is: with an LLVM plugin, `ar` drops Rust's symbols from the index.
  add_custom_command(TARGET device POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy "${built}.a" "$<TARGET_FILE:device>"
    VERBATIM)
else()
  add_library(device SHARED device-c/cmake/device.cpp)
  target_link_libraries(device PRIVATE -Wl,--whole-archive "${built}.a" -Wl,--no-whole-archive)
endif()
add_dependencies(device anydevice-cargo)
set_source_files_properties(device-c/cmake/device.cpp PROPERTIES OBJECT_DEPENDS "${built}.a")
target_compile_features(device PRIVATE cxx_std_17)
_anydevice_require_cxx17(device)
target_include_directories(device PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/device-c/include>")
target_link_libraries(device PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
if(ANYDEVICE_MPI)
  target_link_libraries(device PUBLIC MPI::MPI_CXX)
endif()
if(DEFINED USE_GRAPH_CAPTURING AND NOT USE_GRAPH_CAPTURING)
  target_compile_definitions(device PUBLIC ANYDEVICE_NO_GRAPHS)
endif()

if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  # A parent project also gets what find_package would give it.
  if(NOT TARGET anydevice::anydevice)
    _anydevice_add_targets("${shared_library}" "${built}.a" "${PROJECT_SOURCE_DIR}/device-c/include" GLOBAL)
    add_dependencies(anydevice::anydevice anydevice-cargo)
    add_dependencies(anydevice::static anydevice-cargo)
  endif()
  set(anydevice_FORTRAN_SOURCE "${PROJECT_SOURCE_DIR}/device-c/fortran/anydevice.F90" CACHE INTERNAL "")
  set(anydevice_VERSION "${PROJECT_VERSION}" CACHE INTERNAL "")
  return()
endif()

set_target_properties(device PROPERTIES EXCLUDE_FROM_ALL ON)

# The libraries go to lib on every system, unless the user names another folder.
if(NOT DEFINED CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)
file(CREATE_LINK libanydevice.so.0 "${PROJECT_BINARY_DIR}/libanydevice.so" SYMBOLIC)
install(PROGRAMS "${shared_library}" TYPE LIB)
install(FILES "${built}.a" TYPE LIB RENAME libanydevice.a)
install(FILES "${PROJECT_BINARY_DIR}/libanydevice.so" TYPE LIB)
install(DIRECTORY device-c/include/ TYPE INCLUDE)
install(DIRECTORY device-c/fortran/ DESTINATION "${CMAKE_INSTALL_DATADIR}/anydevice/fortran")

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/anydevice")
configure_package_config_file(device-c/cmake/anydeviceConfig.cmake.in package/anydeviceConfig.cmake
  INSTALL_DESTINATION "${package_folder}"
  PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_DATADIR
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# A program that was written against one release works with every later one.
write_basic_package_version_file(package/anydeviceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_folder}")
install(FILES device-c/cmake/anydeviceTargets.cmake DESTINATION "${package_folder}")

# The file for pkg-config holds only relative paths, so that the prefix can be moved.
file(RELATIVE_PATH pc_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_prefix "${pc_prefix}")
foreach(kind LIBDIR INCLUDEDIR DATADIR)
  file(RELATIVE_PATH pc_${kind} "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_${kind}}")
endforeach()
configure_file(device-c/cmake/anydevice.pc.in anydevice.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/anydevice.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
