# A project that takes anydevice in as a subdirectory, as codes written for SeisSol's library do.
cmake_minimum_required(VERSION 3.18)
project(parent LANGUAGES CXX)

set(DEVICE_BACKEND hip)
add_subdirectory(../../.. Device)
target_compile_options(device PRIVATE -Wall -Wextra -Werror)
set_target_properties(device PROPERTIES OUTPUT_NAME parent-device)

add_executable(interface ../interface.cpp)
target_link_libraries(interface PRIVATE device)
set_target_properties(interface PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS device interface ARCHIVE DESTINATION lib LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
