! Uploads and downloads of host arrays of any rank, whose elements go in Fortran's order.
program ranks
  use anydevice
  implicit none
  type(c_ptr) :: device, stream = c_null_ptr
  real(c_double), pointer :: x(:)
  integer(c_int8_t), pointer :: bytes(:)
  real(c_double) :: h(2, 3, 4), flat(24), grid(4, 6), scalar, nothing(3, 0)
  integer(c_int8_t) :: deep(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2), seven(1, 1, 1, 2, 1, 1, 2)
  integer :: i, j, k

  do concurrent(i=1:2, j=1:3, k=1:4)
    h(i, j, k) = i + 2 * (j - 1) + 6 * (k - 1)
  end do
  call anydevice_check(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, device))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 24_c_size_t, x))
  call anydevice_check(anydevice_upload(device, x, h, stream))
  call anydevice_check(anydevice_download(device, flat, x, stream))
  if (any(flat /= [(i, i=1, 24)])) error stop 'an array of rank 3 is out of order'

  call anydevice_check(anydevice_upload(device, x(1:4), h(2, 1:3:2, 3:4), stream))
  grid = 0
  call anydevice_check(anydevice_download(device, grid(1:4:3, 5:6), x(1:4), stream))
  if (any([grid(:, 5:6)] /= [14, 0, 0, 18, 20, 0, 0, 24])) error stop 'a section is wrong'

  call anydevice_check(anydevice_upload(device, x(7:7), 0.5_c_double, stream))
  call anydevice_check(anydevice_download(device, scalar, x(7:7), stream))
  if (scalar /= 0.5) error stop 'a scalar is wrong'
  call anydevice_check(anydevice_download(device, nothing, x(1:0), stream))

  deep = reshape(int([1, 2, 3, 4], c_int8_t), shape(deep))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 4_c_size_t, bytes))
  call anydevice_check(anydevice_upload(device, bytes, deep, stream))
  call anydevice_check(anydevice_download(device, seven, bytes, stream))
  if (any([seven] /= [1, 2, 3, 4])) error stop 'an array of rank 15 is out of order'

  if (command_argument_count() > 0) call anydevice_check(anydevice_upload(device, x, h(:, :, 1:3), stream))
  print '(a)', 'arrays of any rank passed'
end program
