# Builds the C, C++ and Fortran interfaces. docs/c-cpp-fortran.md describes the options.
cmake_minimum_required(VERSION 3.18)
file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(anydevice VERSION ${version} LANGUAGES CXX)

include(CMakePackageConfigHelpers)
find_package(Threads REQUIRED)
find_program(ANYDEVICE_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(ANYDEVICE_CARGO_PROFILE release CACHE STRING "Cargo's profile: release or dev")
set(ANYDEVICE_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")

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
add_custom_target(anydevice-cargo ALL
  COMMAND "${CMAKE_COMMAND}" -E env ${environment} "${ANYDEVICE_CARGO}" build --locked
    --package device-c --profile ${ANYDEVICE_CARGO_PROFILE} --target-dir "${ANYDEVICE_CARGO_TARGET_DIR}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  BYPRODUCTS "${built}.a" "${built}.so"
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
target_compile_features(device PUBLIC cxx_std_17)
target_include_directories(device PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/device-c/include>")
target_link_libraries(device PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
if(DEFINED USE_GRAPH_CAPTURING AND NOT USE_GRAPH_CAPTURING)
  target_compile_definitions(device PUBLIC ANYDEVICE_NO_GRAPHS)
endif()

if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  return()
endif()

set_target_properties(device PROPERTIES EXCLUDE_FROM_ALL ON)
file(CREATE_LINK libanydevice.so.0 "${PROJECT_BINARY_DIR}/libanydevice.so" SYMBOLIC)
install(PROGRAMS "${built}.so" DESTINATION lib RENAME libanydevice.so.0)
install(FILES "${built}.a" DESTINATION lib RENAME libanydevice.a)
install(FILES "${PROJECT_BINARY_DIR}/libanydevice.so" DESTINATION lib)
install(DIRECTORY device-c/include/ DESTINATION include)
install(DIRECTORY device-c/fortran/ DESTINATION share/anydevice/fortran)

# A program that was written against one release works with every later one.
write_basic_package_version_file(anydeviceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(device-c/cmake/anydevice.pc.in anydevice.pc @ONLY)
install(FILES device-c/cmake/anydeviceConfig.cmake "${PROJECT_BINARY_DIR}/anydeviceConfigVersion.cmake"
  DESTINATION lib/cmake/anydevice)
install(FILES "${PROJECT_BINARY_DIR}/anydevice.pc" DESTINATION lib/pkgconfig)
