//! Runs bindgen over the vendors' headers, for the functions that we call and no others.

use crate::toolchains::{CUDA, HIP_SDK, NCCL, ROCM};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use xshell::{Shell, cmd};

struct Binding {
    file: &'static str,
    /// The C source that includes the vendor's header.
    source: &'static str,
    includes: Vec<PathBuf>,
    /// The path of `function_table!` from the file's crate.
    table: &'static str,
    functions: &'static str,
    /// Patterns of the constants and types that no function's signature leads to.
    others: &'static str,
}

fn all() -> Result<Vec<Binding>> {
    let cuda = vec![CUDA.path()?.join("targets/x86_64-linux/include")];
    let (hip, rocm) = (vec![HIP_SDK.path()?.join("include")], vec![ROCM.path()?.join("include")]);
    Ok(vec![
        Binding {
            file: "device-hip/src/bindings/hip.rs",
            source: "#define __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime_api.h>",
            includes: hip.clone(),
            table: "device_toolchain",
            functions: "hipDeviceCanAccessPeer hipDeviceEnablePeerAccess hipDeviceGetAttribute \
                hipDeviceGetStreamPriorityRange hipEventCreateWithFlags hipEventDestroy \
                hipEventElapsedTime hipEventQuery hipEventRecord hipEventSynchronize hipFree \
                hipFreeAsync hipGetDevice hipGetDeviceCount hipGetDevicePropertiesR0600 \
                hipGetErrorString hipGetLastError hipGraphDestroy hipGraphExecDestroy \
                hipGraphInstantiateWithFlags hipGraphLaunch hipHostFree hipHostGetDevicePointer \
                hipHostMalloc hipHostRegister hipHostUnregister hipLaunchHostFunc hipMalloc \
                hipMallocFromPoolAsync hipMallocManaged hipMemAdvise hipMemGetInfo \
                hipMemPoolCreate hipMemPoolSetAttribute hipMemPoolTrimTo hipMemPrefetchAsync \
                hipMemcpy2DAsync hipMemcpyAsync hipMemcpyPeerAsync hipMemsetAsync \
                hipModuleGetFunction \
                hipModuleGetGlobal hipModuleLaunchKernel hipModuleLoadData \
                hipModuleOccupancyMaxActiveBlocksPerMultiprocessor hipModuleUnload \
                hipRuntimeGetVersion hipSetDevice hipStreamBeginCapture \
                hipStreamCreateWithPriority hipStreamDestroy hipStreamEndCapture hipStreamQuery \
                hipStreamSynchronize hipStreamWaitEvent hipStreamWaitValue32 \
                hipDeviceSynchronize hipStreamGetCaptureInfo hipThreadExchangeStreamCaptureMode \
                hipStreamGetCaptureInfo_v2 hipStreamUpdateCaptureDependencies hipGraphClone \
                hipGraphAddChildGraphNode hipGraphAddDependencies hipGraphRemoveDependencies \
                hipGraphGetNodes hipGraphNodeGetDependencies hipGraphNodeGetType \
                hipMemGetAllocationGranularity hipMemAddressReserve hipMemAddressFree hipMemCreate \
                hipMemRelease hipMemMap hipMemUnmap hipMemSetAccess",
            others: "hipEvent(Default|DisableTiming) hipHostMalloc(Portable|Mapped|Coherent) \
                hipHostRegister(Portable|Mapped) hipMemAttachGlobal hipStreamNonBlocking \
                hipStreamWaitValueGte hipStreamUpdateCaptureDependenciesFlags",
        },
        Binding {
            file: "device-hip/src/bindings/roctx.rs",
            source: "#include <roctracer/roctx.h>",
            includes: hip.clone(),
            table: "device_toolchain",
            functions: "roctxRangePushA roctxRangePop roctxMarkA",
            others: "",
        },
        Binding {
            file: "device-toolchain/src/bindings/hiprtc.rs",
            // Debian's header is older than the last two functions, which every supported release has.
            source: "#define __HIP_PLATFORM_AMD__\n#include <hip/hiprtc.h>\n\
                hiprtcResult hiprtcGetBitcodeSize(hiprtcProgram prog, size_t* bitcode_size);\n\
                hiprtcResult hiprtcGetBitcode(hiprtcProgram prog, char* bitcode);",
            includes: hip.clone(),
            table: "crate",
            functions: "hiprtcCreateProgram hiprtcDestroyProgram hiprtcCompileProgram \
                hiprtcGetProgramLogSize hiprtcGetProgramLog hiprtcGetCodeSize hiprtcGetCode \
                hiprtcGetBitcodeSize hiprtcGetBitcode",
            others: "",
        },
        Binding {
            file: "device-toolchain/src/bindings/comgr.rs",
            source: "#include <amd_comgr/amd_comgr.h>",
            includes: rocm.clone(),
            table: "crate",
            functions: "amd_comgr_get_isa_metadata amd_comgr_destroy_metadata",
            others: "",
        },
        Binding {
            file: "tests/hsa-stand-in/src/bindings.rs",
            source: "#include <hsa/hsa_ext_amd.h>",
            includes: rocm.clone(),
            table: "",
            functions: "",
            others: "hsa_(status|agent_info|amd_agent_info|system_info|isa_info|device_type|extension \
                )_t \
                hsa_(packet_type|signal_condition|symbol_kind|executable_symbol_info|queue)_t \
                hsa_(kernel_dispatch|barrier_and|amd_barrier_value)_packet_t \
                hsa_(pitched_ptr|dim3)_t \
                hsa_amd_(agent_)?memory_pool_(info|link_info|global_flag|access)_t \
                hsa_amd_(segment_t|pointer_info_t|signal_handler)",
        },
        Binding {
            file: "device-toolchain/src/bindings/nvrtc.rs",
            source: "#include <nvrtc.h>",
            includes: cuda.clone(),
            table: "crate",
            functions: "nvrtcVersion nvrtcGetNumSupportedArchs nvrtcGetSupportedArchs \
                nvrtcCreateProgram nvrtcDestroyProgram nvrtcCompileProgram nvrtcGetProgramLogSize \
                nvrtcGetProgramLog nvrtcGetCUBINSize nvrtcGetCUBIN nvrtcGetPTXSize nvrtcGetPTX",
            others: "",
        },
        Binding {
            file: "device-toolchain/src/bindings/nvjitlink.rs",
            source: "#define NVJITLINK_NO_INLINE\n#include <nvJitLink.h>",
            includes: cuda.clone(),
            table: "crate",
            functions: "nvJitLinkCreate nvJitLinkDestroy nvJitLinkAddData nvJitLinkComplete \
                nvJitLinkGetLinkedCubinSize nvJitLinkGetLinkedCubin nvJitLinkGetErrorLogSize \
                nvJitLinkGetErrorLog",
            others: "",
        },
        Binding {
            file: "device-nvidia/src/bindings/cuda.rs",
            // The header's name for this function is a symbol that drivers before 12.8 lack.
            source: "#include <cuda.h>\n#undef cuEventElapsedTime\n\
                CUresult cuEventElapsedTime(float* pMilliseconds, CUevent hStart, CUevent hEnd);",
            includes: cuda.clone(),
            table: "device_toolchain",
            functions: "cuInit cuDriverGetVersion cuGetErrorString cuDeviceGetCount cuDeviceGet \
                cuDeviceGetName cuDeviceGetAttribute cuDeviceGetUuid_v2 cuDeviceTotalMem_v2 \
                cuDeviceCanAccessPeer cuDevicePrimaryCtxRetain cuCtxGetCurrent cuCtxSetCurrent \
                cuCtxEnablePeerAccess cuCtxGetStreamPriorityRange cuMemGetInfo_v2 cuMemAlloc_v2 \
                cuMemFree_v2 cuMemHostAlloc cuMemFreeHost cuMemHostRegister_v2 cuMemHostUnregister \
                cuMemHostGetDevicePointer_v2 cuMemAllocManaged cuMemAdvise_v2 cuMemPrefetchAsync_v2 \
                cuMemPoolCreate cuMemPoolSetAttribute cuMemPoolTrimTo cuMemAllocFromPoolAsync \
                cuMemFreeAsync cuMemGetAllocationGranularity cuMemCreate cuMemRelease \
                cuMemAddressReserve cuMemAddressFree cuMemMap cuMemUnmap cuMemSetAccess \
                cuMemsetD8Async cuMemcpyAsync cuMemcpy2DAsync_v2 cuMemcpyPeerAsync \
                cuStreamCreateWithPriority \
                cuStreamDestroy_v2 cuStreamQuery cuStreamSynchronize cuStreamWaitEvent \
                cuStreamWaitValue32_v2 cuLaunchHostFunc cuEventCreate cuEventDestroy_v2 \
                cuEventRecord cuEventQuery cuEventSynchronize cuEventElapsedTime \
                cuStreamBeginCapture_v2 cuStreamEndCapture cuGraphInstantiateWithFlags \
                cuGraphDestroy cuGraphLaunch cuGraphExecDestroy cuModuleLoadData cuModuleUnload \
                cuModuleGetFunction cuModuleGetGlobal_v2 cuFuncGetAttribute cuFuncSetAttribute \
                cuFuncGetParamInfo cuOccupancyMaxActiveBlocksPerMultiprocessor cuLaunchKernel \
                cuLaunchKernelEx \
                cuCtxSynchronize cuStreamGetCaptureInfo_v3 cuThreadExchangeStreamCaptureMode \
                cuStreamUpdateCaptureDependencies_v2 cuGraphAddChildGraphNode \
                cuGraphAddDependencies_v2 cuGraphNodeGetDependencies_v2 cuGraphNodeGetType \
                cuGraphKernelNodeGetParams_v2",
            others: "CU_MEMHOST(ALLOC|REGISTER)_(PORTABLE|DEVICEMAP) CUmemAttach_flags \
                CUstream_flags CUevent_flags CUstreamWaitValue_flags CUmemAllocationCompType \
                CUstreamUpdateCaptureDependencies_flags CUgraphDependencyType \
                CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC",
        },
        Binding {
            file: "algorithms/src/product/cublas.rs",
            source: "#include <cublas_v2.h>",
            includes: cuda.clone(),
            table: "device_toolchain",
            functions: "cublasCreate_v2 cublasSetStream_v2 cublasSetWorkspace_v2 cublasSgemm_v2 \
                cublasDgemm_v2 cublasSgemmStridedBatched cublasDgemmStridedBatched",
            others: "",
        },
        Binding {
            file: "device-collectives/src/vendor/bindings.rs",
            source: "#include <nccl.h>",
            includes: [cuda.clone(), vec![NCCL.path()?.join("include")]].concat(),
            table: "device_toolchain",
            functions: "ncclGetVersion ncclGetErrorString ncclGetUniqueId ncclCommInitRankConfig \
                ncclCommGetAsyncError ncclCommAbort ncclCommDestroy ncclGroupStart ncclGroupEnd \
                ncclAllReduce ncclBroadcast ncclAllGather ncclReduceScatter ncclSend ncclRecv",
            others: "NCCL_VERSION_CODE",
        },
        Binding {
            file: "device-nvidia/src/bindings/nvtx.rs",
            source: "#define NVTX_NO_IMPL\n#include <nvtx3/nvToolsExt.h>",
            includes: cuda,
            table: "device_toolchain",
            functions: "nvtxRangePushA nvtxRangePop nvtxMarkA",
            others: "",
        },
    ])
}

impl Binding {
    fn render(&self, shell: &Shell) -> Result<String> {
        let any_of = |names: &str| names.split_whitespace().collect::<Vec<_>>().join("|");
        let text = bindgen::builder()
            .header_contents("binding.h", self.source)
            .clang_args(self.includes.iter().map(|folder| format!("-I{}", folder.display())))
            .allowlist_function(any_of(self.functions))
            .allowlist_item(any_of(self.others))
            .rust_target(
                bindgen::RustTarget::stable(88, 0).map_err(|error| anyhow::anyhow!("{error}"))?,
            )
            .formatter(bindgen::Formatter::None)
            .ctypes_prefix("ffi")
            .merge_extern_blocks(true)
            .prepend_enum_name(false)
            .derive_default(true)
            .derive_debug(false)
            .generate_comments(false)
            .layout_tests(false)
            .disable_header_comment()
            .generate()?
            .to_string();
        let text =
            format!("// Generated by `cargo xtask bindings`. Do not edit.\nuse std::ffi;\n{text}");
        let text = cmd!(shell, "rustfmt --edition 2024").stdin(text).read()? + "\n";
        for function in self.functions.split_whitespace() {
            ensure!(text.contains(&format!("fn {function}(")), "no header declares {function}");
        }
        Ok(text
            .replace("\nunsafe extern \"C\" {", &format!("\n{}::function_table! {{", self.table)))
    }
}

pub fn generate(shell: &Shell, check: bool) -> Result<()> {
    let rendered = all()?.into_iter().map(|binding| Ok((binding.file, binding.render(shell)?)));
    for (file, text) in
        [rendered.collect::<Result<Vec<_>>>()?, crate::interfaces::render(shell)?].concat()
    {
        if shell.read_file(file).is_ok_and(|committed| committed == text) {
            continue;
        }
        ensure!(!check, "{file} is stale: run `cargo xtask bindings`");
        shell.write_file(file, text)?;
    }
    Ok(())
}
