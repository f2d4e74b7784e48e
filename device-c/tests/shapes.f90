! Products and tensors of typed arrays, against Fortran's own intrinsics.
program shaped_arrays
  use anydevice
  implicit none
  type(c_ptr) :: device, stream = c_null_ptr
  real(c_double), pointer :: a(:), b(:), c(:), sums(:)
  real(c_double) :: left(4, 3), right(4, 2, 5), wanted(3, 2, 5)
  real(c_double), parameter :: one = 1, zero = 0
  integer(c_int32_t) :: engine
  integer :: i

  call anydevice_check(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, device))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 12_c_size_t, a))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 40_c_size_t, b))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 30_c_size_t, c))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 2_c_size_t, sums))
  a = [(mod(7 * i, 5), i = 1, 12)]
  b = [(mod(i * i, 11), i = 1, 40)]
  left = reshape(a, shape(left))
  right = reshape(b, shape(right))
  do i = 1, 5
    wanted(:, :, i) = matmul(transpose(left), right(:, :, i))
  end do
  if (command_argument_count() > 0) a => a(:11)

  call anydevice_check(anydevice_multiply(device, ANYDEVICE_ENGINE_GENERAL, one, &
    anydevice_matrices_of(a, 4, 3, transposed=.true.), anydevice_matrices_of(b, 4, 2, count=5), &
    zero, anydevice_matrices_of(c, 3, 2, count=5), engine, stream))
  call anydevice_check(anydevice_contract(device, ANYDEVICE_ENGINE_GENERAL, 'ki,kje->ije'//c_null_char, one, &
    anydevice_tensor_of(a, shape(left)), anydevice_tensor_of(b, shape(right)), &
    one, anydevice_tensor_of(c, shape(wanted)), engine, stream))
  call anydevice_check(anydevice_reduce_axes(device, ANYDEVICE_REDUCE_SUM, 'ije->j'//c_null_char, &
    anydevice_tensor_of(sums, [2]), anydevice_tensor_of(c, shape(wanted)), stream))
  call anydevice_check(anydevice_permute(device, 'ki->ik'//c_null_char, &
    anydevice_tensor_of(b, [3, 4], strides=[1, 3]), anydevice_tensor_of(a, shape(left)), stream))
  call anydevice_check(anydevice_synchronize(device))
  if (any(c /= 2 * pack(wanted, .true.)) .or. engine /= ANYDEVICE_ENGINE_GENERAL) error stop 'the products are wrong'
  if (any(sums /= 2 * sum(sum(wanted, 3), 1))) error stop 'the sums are wrong'
  if (any(b(:12) /= pack(transpose(left), .true.))) error stop 'the transpose is wrong'
  print '(a)', 'the typed products passed'
end program
