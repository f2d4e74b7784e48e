// The handles and enumerations of both runtimes, for structs and prototypes that name them. Kernels
// cannot use them.
#pragma once
#include <anydevice/hip_types.h>

#if !defined(ANYDEVICE_NVIDIA)
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct CUgraph_st* cudaGraph_t;
typedef struct CUgraphExec_st* cudaGraphExec_t;
typedef struct CUgraphNode_st* cudaGraphNode_t;
typedef struct cudaArray* cudaArray_t;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
struct cudaDeviceProp;
enum cudaError : int;
typedef cudaError cudaError_t;
enum cudaMemcpyKind : int;
enum cudaFuncCache : int;
enum cudaDeviceAttr : int;
enum cudaDeviceP2PAttr : int;
#endif
