// The runtimes' handles, for a header whose structs and prototypes name them. Kernels cannot use
// them.
#pragma once

#if !defined(ANYDEVICE_NVIDIA)
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
enum cudaError : int;
typedef cudaError cudaError_t;
#endif

#if !defined(ANYDEVICE_AMD) || defined(__HIPCC_RTC__)
typedef struct ihipStream_t* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;
enum hipError_t : int;
#endif
