! The length and the address of an array of one type. anydevice.F90 includes this once for each.

  integer(c_size_t) function LENGTH_OF(x)
    ELEMENT, pointer, intent(in) :: x(:)
    LENGTH_OF = size(x, kind=c_size_t)
  end function

  ! The address of an array that has `len` contiguous elements. Any other is a mistake in the program.
  type(c_ptr) function START_OF(x, len)
    ELEMENT, pointer, intent(in) :: x(:)
    integer(c_size_t), intent(in) :: len
    if (size(x, kind=c_size_t) /= len) error stop 'anydevice: an array has the wrong length'
    if (len > 1 .and. .not. is_contiguous(x)) error stop 'anydevice: an array is not contiguous'
    START_OF = c_null_ptr
    if (len > 0) START_OF = c_loc(x(lbound(x, 1)))
  end function
#undef ELEMENT
#undef LENGTH_OF
#undef START_OF
