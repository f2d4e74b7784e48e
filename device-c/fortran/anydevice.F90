! The Fortran 2008 interface of anydevice. Compile this file with your own code, and `use anydevice`.
!
! Every function of anydevice.h is here under its own name, with type(c_ptr) for each handle. Those
! in anydevice_typed.inc and anydevice_generics.inc also take arrays of real(c_float), real(c_double) and the integers of 8, 32
! and 64 bits. Such an array may point at device memory, so it is always a pointer, which no compiler
! copies on the way in. The host's side of an upload or a download is a scalar or an array of any rank.

! Some versions of the compilers that descend from PGI's have only the seven ranks of Fortran 2003.
#if defined(__PGI) || defined(__NVCOMPILER) || defined(__FLANG)
#define MAX_RANK 7
#else
#define MAX_RANK 15
#endif

module anydevice_c
  use, intrinsic :: iso_c_binding
  implicit none

  ! anydevice.h describes these. A function whose name ends in _of makes each of an array.
  type, bind(C) :: anydevice_tensor
    type(c_ptr) :: data = c_null_ptr
    integer(c_int32_t) :: element = 0, rank = 0
    integer(c_size_t) :: shape(8) = 0, strides(8) = 0
  end type
  type, bind(C) :: anydevice_matrices
    type(c_ptr) :: data = c_null_ptr
    integer(c_int32_t) :: element = 0
    logical(c_bool) :: is_table = .false., is_transposed = .false.
    integer(c_size_t) :: rows = 0, columns = 0, leading = 0, stride = 0, count = 0
  end type
  type, bind(C) :: anydevice_message
    type(c_ptr) :: data = c_null_ptr
    integer(c_size_t) :: bytes = 0
    integer(c_int32_t) :: rank = 0
  end type

  include 'anydevice_c.inc'
end module

module anydevice_addresses
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: length, start

  interface length
    module procedure length_f32, length_f64, length_i8, length_i32, length_i64
  end interface
  interface start
    module procedure start_f32, start_f64, start_i8, start_i32, start_i64
  end interface

contains

#define ELEMENT real(c_float)
#define LENGTH_OF length_f32
#define START_OF start_f32
#include "anydevice_address.inc"
#define ELEMENT real(c_double)
#define LENGTH_OF length_f64
#define START_OF start_f64
#include "anydevice_address.inc"
#define ELEMENT integer(c_int8_t)
#define LENGTH_OF length_i8
#define START_OF start_i8
#include "anydevice_address.inc"
#define ELEMENT integer(c_int32_t)
#define LENGTH_OF length_i32
#define START_OF start_i32
#include "anydevice_address.inc"
#define ELEMENT integer(c_int64_t)
#define LENGTH_OF length_i64
#define START_OF start_i64
#include "anydevice_address.inc"
end module

module anydevice_f32_arrays
  use anydevice_c
#define ELEMENT real(c_float)
#define ELEMENT_TYPE ANYDEVICE_F32
#include "anydevice_typed.inc"
end module

module anydevice_f64_arrays
  use anydevice_c
#define ELEMENT real(c_double)
#define ELEMENT_TYPE ANYDEVICE_F64
#include "anydevice_typed.inc"
end module

module anydevice_i8_arrays
  use anydevice_c
#define ELEMENT integer(c_int8_t)
#define ELEMENT_TYPE ANYDEVICE_I8
#include "anydevice_typed.inc"
end module

module anydevice_i32_arrays
  use anydevice_c
#define ELEMENT integer(c_int32_t)
#define ELEMENT_TYPE ANYDEVICE_I32
#include "anydevice_typed.inc"
end module

module anydevice_i64_arrays
  use anydevice_c
#define ELEMENT integer(c_int64_t)
#define ELEMENT_TYPE ANYDEVICE_I64
#include "anydevice_typed.inc"
end module

module anydevice
  use anydevice_c
  use anydevice_f32_arrays
  use anydevice_f64_arrays
  use anydevice_i8_arrays
  use anydevice_i32_arrays
  use anydevice_i64_arrays
  implicit none

contains

  ! The characters of a text that the library has given.
  function anydevice_string(text) result(string)
    type(c_ptr), intent(in) :: text
    character(len=:), allocatable :: string
    character(kind=c_char), pointer :: characters(:)
    interface
      integer(c_size_t) function strlen(text) bind(C)
        import
        type(c_ptr), value :: text
      end function
    end interface
    call c_f_pointer(text, characters, [strlen(text)])
    string = transfer(characters, repeat(' ', size(characters)))
  end function

  ! Unless `status` is ANYDEVICE_OK, prints its cause and ends the program.
  subroutine anydevice_check(status)
    use, intrinsic :: iso_fortran_env, only: error_unit
    integer(c_int32_t), intent(in) :: status
    if (status == ANYDEVICE_OK) return
    write (error_unit, '(2a)') 'anydevice: ', anydevice_string(anydevice_last_error())
    error stop
  end subroutine
end module
