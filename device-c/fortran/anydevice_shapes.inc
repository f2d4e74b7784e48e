  ! An array as a tensor whose first index changes fastest, unless `strides` are given.
  type(anydevice_tensor) function tensor_of(x, shape, strides) result(tensor)
    ELEMENT, pointer, intent(in) :: x(:)
    integer, intent(in) :: shape(:)
    integer, intent(in), optional :: strides(:)
    integer :: rank, axis
    rank = size(shape)
    if (rank > size(tensor%shape)) error stop 'anydevice: a tensor has at most 8 axes'
    if (any(shape < 0)) error stop 'anydevice: a shape is negative'
    tensor = anydevice_tensor(start(x, length(x)), ELEMENT_TYPE, rank)
    tensor%shape(:rank) = shape
    if (present(strides)) then
      if (size(strides) /= rank) error stop 'anydevice: a tensor needs one stride for each axis'
      if (any(strides < 0)) error stop 'anydevice: a stride is negative'
      if (all(shape > 0) .and. sum(real(shape - 1, c_double) * strides) >= length(x)) &
        error stop 'anydevice: an array is too short for its shape'
      tensor%strides(:rank) = strides
    else
      if (abs(product(real(shape, c_double)) - length(x)) > 0.5) error stop 'anydevice: an array has the wrong length'
      tensor%strides(:rank) = [(product(tensor%shape(:axis - 1)), axis = 1, rank)]
    end if
  end function

  ! An array as one matrix for all entries, or as `count` matrices. Columns and matrices follow each
  ! other, unless `leading` and `stride` are given.
  type(anydevice_matrices) function matrices_of(x, rows, columns, count, transposed, leading, stride) result(all)
    ELEMENT, pointer, intent(in) :: x(:)
    integer, intent(in) :: rows, columns
    integer, intent(in), optional :: count, leading, stride
    logical, intent(in), optional :: transposed
    all = anydevice_matrices(start(x, length(x)), ELEMENT_TYPE, rows=rows, columns=columns, leading=rows, count=1)
    if (present(transposed)) all%is_transposed = transposed
    if (present(leading)) all%leading = leading
    if (present(count)) then
      all%count = count
      all%stride = max(max(all%leading, all%rows) * columns, 1_c_size_t)
      if (present(stride)) all%stride = stride
    end if
    if (min(all%rows, all%columns, all%count, all%leading, all%stride) < 0) error stop 'anydevice: a size is negative'
    if (min(all%rows, all%columns, all%count) == 0) return
    if (real(all%count - 1, c_double) * all%stride + (columns - 1) * max(all%leading, all%rows) + rows > length(x)) &
      error stop 'anydevice: an array is too short for its matrices'
  end function

