! Computes the norm of 2 y + x on the device.
program norm
  use anydevice
  implicit none
  type(c_ptr) :: device, stream
  real(c_double), pointer :: x(:), y(:), square(:)

  call anydevice_check(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, device))
  call anydevice_check(anydevice_stream_create(device, 1.0_c_double, stream))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 2_c_size_t, x))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 2_c_size_t, y))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 1_c_size_t, square))

  call anydevice_check(anydevice_upload(device, x, [1.0_c_double, 2.0_c_double], stream))
  call anydevice_check(anydevice_fill(device, y, 1.0_c_double, stream))
  call anydevice_check(anydevice_scale(device, y, 2.0_c_double, stream))
  call anydevice_check(anydevice_axpy(device, y, x, 1.0_c_double, stream))
  call anydevice_check(anydevice_dot(device, y, y, square, stream))
  call anydevice_check(anydevice_stream_synchronize(device, stream))
  print '(a, f3.1)', 'norm: ', sqrt(square(1))

  call anydevice_check(anydevice_free(device, x))
  call anydevice_check(anydevice_free(device, y))
  call anydevice_check(anydevice_free(device, square))
  call anydevice_check(anydevice_stream_destroy(device, stream))
end program
