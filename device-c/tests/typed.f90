! The Fortran generics that the example does not reach, on other types and on sections.
program typed
  use anydevice
  implicit none
  type(c_ptr) :: device, text, code, loaded, step, stream = c_null_ptr
  integer(c_int32_t), pointer :: counts(:), copies(:), none(:)
  real(c_float), pointer :: x(:)
  integer(c_int32_t) :: back(8) = 0
  integer(c_size_t) :: one(3) = 1
  type(c_ptr), target :: address
  integer :: source, i

  call anydevice_check(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, device))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 4_c_size_t, counts))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 4_c_size_t, copies))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 0_c_size_t, none))
  call anydevice_check(anydevice_upload(device, counts, [0, 5, -9, 7], stream))
  call anydevice_check(anydevice_reduce(device, ANYDEVICE_REDUCE_MIN, counts(2:4), counts(1:1), stream))
  call anydevice_check(anydevice_fill(device, none, 1, stream))
  call anydevice_check(anydevice_copy(device, copies, counts, stream))
  call anydevice_check(anydevice_download(device, back(1:8:2), copies, stream))
  if (any(back /= [-9, 0, 5, 0, -9, 0, 7, 0])) error stop 'the counts are wrong'

  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 4_c_size_t, x))
  x = [0.0, 1e30, 0.5, -1e30]
  call anydevice_check(anydevice_exact_sum(device, x(2:4), x(1:1), stream))
  call anydevice_check(anydevice_synchronize(device))
  if (x(1) /= 0.5) error stop 'the exact sum is wrong'

  open (newunit=source, file='typed.hip', status='replace')
  write (source, '(a)') 'template <int N> __global__ void set(float* x) { *x = N; }'
  flush (source)
  call anydevice_check(anydevice_program_from_file('typed.hip'//c_null_char, code))
  call anydevice_check(anydevice_program_kernel(code, 'set<7>'//c_null_char))
  call anydevice_check(anydevice_module_load(device, code, loaded))
  close (source, status='delete')
  address = c_loc(x(1))
  call anydevice_check(anydevice_launch(loaded, 'set<7>'//c_null_char, one, one, 0_c_size_t, 1_c_size_t, &
                                        [c_loc(address)], [c_sizeof(address)], stream))
  call anydevice_check(anydevice_synchronize(device))
  if (x(1) /= 7) error stop 'the kernel of a file did not run'

  call anydevice_check(anydevice_stream_create(device, 0.0_c_double, stream))
  call anydevice_check(anydevice_schedule_begin(device, stream))
  do i = 1, 2
    call anydevice_check(anydevice_task_begin(device, 'fill'//c_null_char, stream))
    call anydevice_check(anydevice_task_writes(device, x(i:i), stream))
    call anydevice_check(anydevice_fill(device, x(i:i), real(i), stream))
  end do
  call anydevice_check(anydevice_task_begin(device, 'sum'//c_null_char, stream))
  call anydevice_check(anydevice_task_reads(device, x(1:2), stream))
  call anydevice_check(anydevice_task_writes(device, x(4:4), stream))
  call anydevice_check(anydevice_exact_sum(device, x(1:2), x(4:4), stream))
  call anydevice_check(anydevice_task_begin(device, 'scale'//c_null_char, stream))
  call anydevice_check(anydevice_scale_with(device, x(4:4), x(2:2), stream))
  call anydevice_check(anydevice_capture_end(device, stream, step))
  call anydevice_check(anydevice_graph_launch(step, stream))
  call anydevice_check(anydevice_graph_destroy(step))
  if (x(4) /= 6) error stop 'the scheduled step is wrong'

  if (anydevice_device_text(0, 77, text) /= ANYDEVICE_INVALID_INPUT) error stop 'no error'
  if (index(anydevice_string(anydevice_last_error()), '77 is not') == 0) error stop 'no message'
  print '(a)', 'the Fortran module passed'
end program
