# Defines anydevice::anydevice, anydevice::static and anydevice_FORTRAN_SOURCE.
get_filename_component(_anydevice_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(anydevice_FORTRAN_SOURCE "${_anydevice_prefix}/share/anydevice/fortran/anydevice.F90")

if(NOT TARGET anydevice::anydevice)
  add_library(anydevice::anydevice SHARED IMPORTED)
  set_target_properties(anydevice::anydevice PROPERTIES
    IMPORTED_LOCATION "${_anydevice_prefix}/lib/libanydevice.so.0"
    IMPORTED_SONAME libanydevice.so.0)
  add_library(anydevice::static STATIC IMPORTED)
  set_target_properties(anydevice::static PROPERTIES
    IMPORTED_LOCATION "${_anydevice_prefix}/lib/libanydevice.a"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m")
  set_target_properties(anydevice::anydevice anydevice::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_anydevice_prefix}/include")
  if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(anydevice::anydevice anydevice::static PROPERTIES
      INTERFACE_COMPILE_FEATURES cxx_std_17)
  endif()
endif()
unset(_anydevice_prefix)
