// The handles and enumerations of HIP's runtime, for structs and prototypes that name them. Kernels
// cannot use them.
#pragma once

#if !defined(ANYDEVICE_AMD) || defined(__HIPCC_RTC__)
typedef struct ihipStream_t* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;
typedef struct ihipGraph* hipGraph_t;
typedef struct hipGraphExec* hipGraphExec_t;
typedef struct hipGraphNode* hipGraphNode_t;
typedef struct __hip_texture* hipTextureObject_t;
typedef struct __hip_surface* hipSurfaceObject_t;
struct hipDeviceProp_t;
enum hipError_t : int;
enum hipMemcpyKind : int;
enum hipFuncCache_t : int;
enum hipDeviceAttribute_t : int;
enum hipDeviceP2PAttr : int;
#endif
