! The generic functions for arrays of one type. anydevice.F90 includes this once for each.
  use anydevice_addresses
  implicit none
  private
  public :: anydevice_alloc, anydevice_free, anydevice_copy, anydevice_upload, anydevice_download
  public :: anydevice_task_reads, anydevice_task_writes
  public :: anydevice_alloc_growable, anydevice_grow, anydevice_tensor_of, anydevice_matrices_of, anydevice_message_of

  interface anydevice_alloc
    module procedure allocate_array
  end interface
  interface anydevice_alloc_growable
    module procedure allocate_growable
  end interface
  interface anydevice_grow
    module procedure grow_array
  end interface
  interface anydevice_free
    module procedure free_array
  end interface
  interface anydevice_copy
    module procedure copy_array
  end interface
  interface anydevice_upload
    module procedure upload_0, upload_1, upload_2, upload_3, upload_4, upload_5, upload_6, upload_7
#if MAX_RANK > 7
    module procedure upload_8, upload_9, upload_10, upload_11, upload_12, upload_13, upload_14, upload_15
#endif
  end interface
  interface anydevice_download
    module procedure download_0, download_1, download_2, download_3, download_4, download_5, download_6, download_7
#if MAX_RANK > 7
    module procedure download_8, download_9, download_10, download_11, download_12, download_13, download_14, download_15
#endif
  end interface
#include "anydevice_generics.inc"
  interface anydevice_task_reads
    module procedure task_reads
  end interface
  interface anydevice_task_writes
    module procedure task_writes
  end interface
  interface anydevice_tensor_of
    module procedure tensor_of
  end interface
  interface anydevice_message_of
    module procedure message_of
  end interface
  interface anydevice_matrices_of
    module procedure matrices_of
  end interface

  ELEMENT, parameter :: zero = 0
  integer(c_size_t), parameter :: element_bytes = storage_size(zero) / 8

contains

  integer(c_size_t) function bytes_of(len)
    integer(c_size_t), intent(in) :: len
    if (real(len) * real(element_bytes) >= real(huge(len))) error stop 'anydevice: a size in bytes overflows'
    bytes_of = max(len, 0_c_size_t) * element_bytes
  end function

  integer(c_int32_t) function allocate_array(device, kind, len, x) result(status)
    type(c_ptr), intent(in) :: device
    integer(c_int32_t), intent(in) :: kind
    integer(c_size_t), intent(in) :: len
    ELEMENT, pointer, intent(out) :: x(:)
    type(c_ptr) :: memory
    ELEMENT, target, save :: nothing(0)
    x => nothing
    status = anydevice_alloc(device, kind, bytes_of(len), memory)
    if (status == ANYDEVICE_OK .and. len > 0) call c_f_pointer(memory, x, [len])
  end function

  ! An empty array has no address that could grow, so this one needs at least one element.
  integer(c_int32_t) function allocate_growable(device, len, capacity, x) result(status)
    type(c_ptr), intent(in) :: device
    integer(c_size_t), intent(in) :: len, capacity
    ELEMENT, pointer, intent(out) :: x(:)
    type(c_ptr) :: memory
    nullify (x)
    if (len < 1) error stop 'anydevice: a growable array needs at least one element'
    status = anydevice_alloc_growable(device, bytes_of(len), bytes_of(capacity), memory)
    if (status == ANYDEVICE_OK) call c_f_pointer(memory, x, [len])
  end function

  integer(c_int32_t) function grow_array(device, x, len) result(status)
    type(c_ptr), intent(in) :: device
    ELEMENT, pointer, intent(inout) :: x(:)
    integer(c_size_t), intent(in) :: len
    type(c_ptr) :: memory
    memory = start(x, length(x))
    status = anydevice_grow(device, memory, bytes_of(len))
    if (status == ANYDEVICE_OK .and. len > length(x)) call c_f_pointer(memory, x, [len])
  end function

  integer(c_int32_t) function free_array(device, x) result(status)
    type(c_ptr), intent(in) :: device
    ELEMENT, pointer, intent(inout) :: x(:)
    status = ANYDEVICE_OK
    if (associated(x)) status = anydevice_free(device, start(x, length(x)))
    if (status == ANYDEVICE_OK) nullify (x)
  end function

  integer(c_int32_t) function copy_array(device, to, from, stream) result(status)
    type(c_ptr), intent(in) :: device, stream
    ELEMENT, pointer, intent(in) :: to(:), from(:)
    status = anydevice_copy(device, start(to, length(from)), start(from, length(to)), &
                            length(to) * element_bytes, stream)
  end function

  integer(c_int32_t) function task_reads(device, x, stream) result(status)
    type(c_ptr), intent(in) :: device, stream
    ELEMENT, pointer, intent(in) :: x(:)
    status = anydevice_task_reads(device, start(x, length(x)), length(x) * element_bytes, stream)
  end function

  integer(c_int32_t) function task_writes(device, x, stream) result(status)
    type(c_ptr), intent(in) :: device, stream
    ELEMENT, pointer, intent(in) :: x(:)
    status = anydevice_task_writes(device, start(x, length(x)), length(x) * element_bytes, stream)
  end function

  type(anydevice_message) function message_of(x, rank)
    ELEMENT, pointer, intent(in) :: x(:)
    integer(c_int32_t), intent(in) :: rank
    message_of = anydevice_message(start(x, length(x)), length(x) * element_bytes, rank)
  end function

  ! These two take the `len` elements of a host array of any rank, and wait for the stream. The
  ! compiler passes a contiguous copy of a section that has gaps.
  integer(c_int32_t) function upload_elements(device, to, from, len, stream) result(status)
    type(c_ptr), intent(in) :: device, stream
    integer(c_size_t), intent(in) :: len
    ELEMENT, pointer, intent(in) :: to(:)
    ELEMENT, target, intent(in) :: from(len)
    status = copy_array(device, to, from, stream)
    if (status == ANYDEVICE_OK) status = anydevice_stream_synchronize(device, stream)
  end function

  integer(c_int32_t) function download_elements(device, to, from, len, stream) result(status)
    type(c_ptr), intent(in) :: device, stream
    integer(c_size_t), intent(in) :: len
    ELEMENT, target, intent(inout) :: to(len)
    ELEMENT, pointer, intent(in) :: from(:)
    status = copy_array(device, to, from, stream)
    if (status == ANYDEVICE_OK) status = anydevice_stream_synchronize(device, stream)
  end function

  integer(c_int32_t) function upload_0(device, to, from, stream) result(status)
    type(c_ptr), intent(in) :: device, stream
    ELEMENT, pointer, intent(in) :: to(:)
    ELEMENT, intent(in) :: from
    status = upload_elements(device, to, [from], 1_c_size_t, stream)
  end function

  integer(c_int32_t) function download_0(device, to, from, stream) result(status)
    type(c_ptr), intent(in) :: device, stream
    ELEMENT, intent(inout) :: to
    ELEMENT, pointer, intent(in) :: from(:)
    ELEMENT :: element(1)
    element = zero
    status = download_elements(device, element, from, 1_c_size_t, stream)
    if (status == ANYDEVICE_OK) to = element(1)
  end function

#include "anydevice_shapes.inc"
#include "anydevice_ranks.inc"
#include "anydevice_algorithms.inc"
#undef ELEMENT
#undef ELEMENT_TYPE
