! Typed collectives between two ranks of MPI, on an array that has grown.
program grown_halos
  use anydevice
  implicit none
  include 'mpif.h'
  type(c_ptr) :: device, all, stream = c_null_ptr
  real(c_double), pointer :: x(:), both(:)
  real(c_double) :: found(4)
  integer(c_int32_t) :: rank, ranks, transport
  integer :: level, status

  call anydevice_check(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, device))
  call mpi_init_thread(MPI_THREAD_MULTIPLE, level, status)
  call anydevice_check(anydevice_communicator_from_mpi(device, MPI_COMM_WORLD, ANYDEVICE_TRANSPORT_ANY, 0.0_c_double, all))
  call anydevice_check(anydevice_communicator_describe(all, rank, ranks, transport))
  call anydevice_check(anydevice_alloc_growable(device, 1_c_size_t, 1000000_c_size_t, x))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_DEVICE, 4_c_size_t, both))
  call anydevice_check(anydevice_fill(device, x, rank + 1.0_c_double, stream))
  call anydevice_check(anydevice_grow(device, x, 2_c_size_t))

  call anydevice_check(anydevice_exchange(all, [anydevice_message_of(x(1:1), 1 - rank)], 1_c_size_t, &
    [anydevice_message_of(x(2:2), 1 - rank)], 1_c_size_t, stream))
  call anydevice_check(anydevice_all_gather(all, both, x, stream))
  call anydevice_check(anydevice_all_reduce(all, ANYDEVICE_REDUCE_SUM, both, both, stream))
  call anydevice_check(anydevice_reduce_scatter(all, ANYDEVICE_REDUCE_SUM, x, both, stream))
  call anydevice_check(anydevice_broadcast(all, 1, x, stream))
  call anydevice_check(anydevice_download(device, found, both, stream))
  if (any(found /= [2, 4, 4, 2])) error stop 'the sums are wrong'
  call anydevice_check(anydevice_download(device, found(:2), x, stream))
  if (any(found(:2) /= [8, 4])) error stop 'the shares are wrong'
  call anydevice_check(anydevice_communicator_destroy(all))
  call anydevice_check(anydevice_free(device, x))
  call mpi_finalize(status)
  print '(a)', 'the typed ranks passed'
end program
