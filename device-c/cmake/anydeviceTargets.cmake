# Defines anydevice::anydevice and anydevice::static, for an installed library and for one that is
# built as part of another project. Any further argument, such as GLOBAL, goes to add_library.
function(_anydevice_add_targets shared_library static_library include_folder)
  add_library(anydevice::anydevice SHARED IMPORTED ${ARGN})
  set_target_properties(anydevice::anydevice PROPERTIES
    IMPORTED_LOCATION "${shared_library}"
    IMPORTED_SONAME libanydevice.so.0)
  add_library(anydevice::static STATIC IMPORTED ${ARGN})
  set_target_properties(anydevice::static PROPERTIES
    IMPORTED_LOCATION "${static_library}"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m")
  set_target_properties(anydevice::anydevice anydevice::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${include_folder}")
  _anydevice_require_cxx17(anydevice::anydevice anydevice::static)
endfunction()

# Makes whatever links these targets use C++17. A project without C++ is left alone, since CMake
# refuses a feature of a language that the project has not enabled.
function(_anydevice_require_cxx17)
  set_property(TARGET ${ARGN} PROPERTY
    INTERFACE_COMPILE_FEATURES "$<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>")
endfunction()
