! Fortran 2008 has no argument of any rank, so each rank has its own upload and download.
#define UPLOAD upload_1
#define DOWNLOAD download_1
#define DIMENSIONS :
#include "anydevice_transfer.inc"
#define UPLOAD upload_2
#define DOWNLOAD download_2
#define DIMENSIONS :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_3
#define DOWNLOAD download_3
#define DIMENSIONS :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_4
#define DOWNLOAD download_4
#define DIMENSIONS :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_5
#define DOWNLOAD download_5
#define DIMENSIONS :, :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_6
#define DOWNLOAD download_6
#define DIMENSIONS :, :, :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_7
#define DOWNLOAD download_7
#define DIMENSIONS :, :, :, :, :, :, :
#include "anydevice_transfer.inc"
#if MAX_RANK > 7
#define UPLOAD upload_8
#define DOWNLOAD download_8
#define DIMENSIONS :, :, :, :, :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_9
#define DOWNLOAD download_9
#define DIMENSIONS :, :, :, :, :, :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_10
#define DOWNLOAD download_10
#define DIMENSIONS :, :, :, :, :, :, :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_11
#define DOWNLOAD download_11
#define DIMENSIONS :, :, :, :, :, :, :, :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_12
#define DOWNLOAD download_12
#define DIMENSIONS :, :, :, :, :, :, :, :, :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_13
#define DOWNLOAD download_13
#define DIMENSIONS :, :, :, :, :, :, :, :, :, :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_14
#define DOWNLOAD download_14
#define DIMENSIONS :, :, :, :, :, :, :, :, :, :, :, :, :, :
#include "anydevice_transfer.inc"
#define UPLOAD upload_15
#define DOWNLOAD download_15
#define DIMENSIONS :, :, :, :, :, :, :, :, :, :, :, :, :, :, :
#include "anydevice_transfer.inc"
#endif
