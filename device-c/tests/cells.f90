! The typed forms of the algorithms whose arrays have two types or two lengths.
program sorted_cells
  use anydevice
  implicit none
  type(c_ptr) :: device, stream = c_null_ptr
  integer(c_int32_t), pointer :: cells(:), indices(:)
  integer(c_int64_t), pointer :: offsets(:), errors(:)
  real(c_double), pointer :: masses(:), totals(:)

  call anydevice_check(anydevice_open(ANYDEVICE_DEFAULT_DEVICE, device))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 5_c_size_t, cells))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 2_c_size_t, indices))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 4_c_size_t, offsets))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 1_c_size_t, errors))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 5_c_size_t, masses))
  call anydevice_check(anydevice_alloc(device, ANYDEVICE_MEMORY_PINNED, 3_c_size_t, totals))
  cells = [2, 0, 2, 0, 2]

  call anydevice_check(anydevice_sequence(device, masses, 1.0_c_double, 0.5_c_double, stream))
  call anydevice_check(anydevice_sort_pairs(device, cells, cells, masses, masses, .false., 2, stream))
  call anydevice_check(anydevice_histogram(device, offsets, cells, errors, stream))
  call anydevice_check(anydevice_scan(device, ANYDEVICE_REDUCE_SUM, offsets, offsets, .true., stream))
  call anydevice_check(anydevice_reduce_segments(device, ANYDEVICE_REDUCE_SUM, totals, masses, offsets, errors, stream))
  call anydevice_check(anydevice_nonzero(device, indices, totals, errors, stream))
  call anydevice_check(anydevice_take(device, masses(1:2), totals, indices, errors, stream))
  call anydevice_check(anydevice_synchronize(device))
  if (any(offsets /= [0, 2, 2, 5]) .or. any(totals /= [4, 0, 6])) error stop 'the totals are wrong'
  if (any(masses /= [4, 6, 1, 2, 3]) .or. errors(1) /= 0) error stop 'the masses are wrong'
  print '(a)', 'the typed sorts passed'
end program
