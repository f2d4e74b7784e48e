! The upload and the download of a host array of one rank. anydevice_ranks.inc includes this for each.
  integer(c_int32_t) function UPLOAD(device, to, from, stream) result(status)
    type(c_ptr), intent(in) :: device, stream
    ELEMENT, pointer, intent(in) :: to(:)
    ELEMENT, intent(in) :: from(DIMENSIONS)
    status = upload_elements(device, to, from, size(from, kind=c_size_t), stream)
  end function

  integer(c_int32_t) function DOWNLOAD(device, to, from, stream) result(status)
    type(c_ptr), intent(in) :: device, stream
    ELEMENT, intent(inout) :: to(DIMENSIONS)
    ELEMENT, pointer, intent(in) :: from(:)
    status = download_elements(device, to, from, size(to, kind=c_size_t), stream)
  end function
#undef UPLOAD
#undef DOWNLOAD
#undef DIMENSIONS
