//! Loading the driver, and describing and opening its devices.

use crate::bindings::cuda::*;
use crate::internals::{Cuda, Gpu};
use device_api::Feature;
use device_api::contract::{
    Backend, Control, Description, MOST_BRANCHES, NoRuntime, Outcome, Runtime, WordWaits, text_of,
};
use device_toolchain::discovery::SYSTEM;
use device_toolchain::{Driver, Target};
use std::ptr;

const OLDEST: (u32, u32) = (12, 4);

const POOL_FUNCTIONS: &[&str] = &[
    "cuMemPoolCreate",
    "cuMemPoolSetAttribute",
    "cuMemPoolTrimTo",
    "cuMemAllocFromPoolAsync",
    "cuMemFreeAsync",
];
const UNIFIED_FUNCTIONS: &[&str] =
    &["cuMemAllocManaged", "cuMemAdvise_v2", "cuMemPrefetchAsync_v2"];
const PAGE_FUNCTIONS: &[&str] = &[
    "cuMemGetAllocationGranularity",
    "cuMemCreate",
    "cuMemRelease",
    "cuMemAddressReserve",
    "cuMemAddressFree",
    "cuMemMap",
    "cuMemUnmap",
    "cuMemSetAccess",
];

/// Each feature, the attribute that announces it, and the functions that only it needs.
const FEATURES: [(Feature, CUdevice_attribute, &[&str]); 7] = [
    (Feature::UnifiedMemory, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, UNIFIED_FUNCTIONS),
    (Feature::RegisteredMemory, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, &[]),
    (Feature::MemoryPools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, POOL_FUNCTIONS),
    (Feature::Compression, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, PAGE_FUNCTIONS),
    (
        Feature::VirtualMemory,
        CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
        PAGE_FUNCTIONS,
    ),
    (Feature::StreamPriorities, CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, &[]),
    (Feature::IntegratedMemory, CU_DEVICE_ATTRIBUTE_INTEGRATED, &[]),
];

struct Nvidia {
    cuda: &'static Cuda,
    count: usize,
}

/// Loads and initialises NVIDIA's driver.
pub fn discover() -> Result<Box<dyn Runtime>, NoRuntime> {
    // The bare name may be the toolkit's stub.
    let library = SYSTEM.library(&["libcuda.so.1"])?;
    let path = library.path().display();
    // SAFETY: the library is the driver.
    let functions = unsafe { Functions::load(&library) };
    let mut cuda = Cuda { functions, driver: Driver::default() };
    let (mut version, mut count) = (0, 0);
    // SAFETY: the pointers are to live integers.
    let counted = unsafe {
        ask!(cuda, cuInit(0))
            .and_then(|()| ask!(cuda, cuDriverGetVersion(&mut version)))
            .and_then(|()| ask!(cuda, cuDeviceGetCount(&mut count)))
    };
    if let Err(failure) = counted {
        let text = format!("{path}: {}", failure.text);
        return Err(match failure.code.map(|code| code as CUresult) {
            Some(CUDA_ERROR_NO_DEVICE | CUDA_ERROR_STUB_LIBRARY) => NoRuntime::Empty(text),
            _ => NoRuntime::Broken(text),
        });
    }
    if count == 0 {
        return Err(NoRuntime::Empty(format!("{path} shows no device")));
    }
    let version = (version as u32 / 1000, version as u32 % 1000 / 10);
    let is_required = |name: &&str| FEATURES.iter().all(|(.., optional)| !optional.contains(name));
    library.require("CUDA", version, OLDEST, cuda.functions.missing().find(is_required))?;
    cuda.driver = Driver { version: Some(version), library: Some(library.path().to_owned()) };
    Ok(Box::new(Nvidia { cuda: Box::leak(Box::new(cuda)), count: count as usize }))
}

impl Cuda {
    pub fn device(&self, index: usize) -> Outcome<CUdevice> {
        let mut device = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { ask!(self, cuDeviceGet(&mut device, index as i32)) }.map(|()| device)
    }

    fn attribute(&self, device: CUdevice, attribute: CUdevice_attribute) -> Outcome<u32> {
        let mut value = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { ask!(self, cuDeviceGetAttribute(&mut value, attribute, device)) }?;
        Ok(value as u32)
    }

    pub fn primary_context(&self, device: CUdevice) -> Outcome<CUcontext> {
        let mut context = ptr::null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { ask!(self, cuDevicePrimaryCtxRetain(&mut context, device)) }.map(|()| context)
    }
}

impl Runtime for Nvidia {
    fn driver(&self) -> Driver {
        self.cuda.driver.clone()
    }

    fn device_count(&self) -> usize {
        self.count
    }

    fn describe(&self, index: usize) -> Outcome<Description> {
        let (cuda, device) = (self.cuda, self.cuda.device(index)?);
        let attribute = |attribute| cuda.attribute(device, attribute);
        let (mut name, mut uuid, mut total_memory) = ([0; 256], CUuuid::default(), 0);
        // SAFETY: each pointer is to a live value of the size that is written.
        unsafe {
            ask!(cuda, cuDeviceGetName(name.as_mut_ptr(), name.len() as i32 - 1, device))?;
            ask!(cuda, cuDeviceGetUuid_v2(&mut uuid, device))?;
            ask!(cuda, cuDeviceTotalMem_v2(&mut total_memory, device))?;
        }
        let hex =
            format!("{:032x}", u128::from_be_bytes(uuid.bytes.map(|byte| byte.to_ne_bytes()[0])));
        let uuid =
            ["GPU", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-");
        let mut features = Vec::new();
        for (feature, announced, functions) in FEATURES {
            if attribute(announced)? != 0
                && !cuda.functions.missing().any(|f| functions.contains(&f))
            {
                features.push(feature);
            }
        }
        let sm = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(Description {
            index,
            name: text_of(&name),
            target: Target::Nvidia { sm, suffix: None },
            driver: self.driver(),
            pci: Some([
                attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)?,
                attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)?,
                attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)?,
            ]),
            uuid: Some(uuid),
            total_memory,
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            threads_per_multiprocessor: attribute(
                CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
            )?,
            shared_bytes_per_block: attribute(
                CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )? as usize,
            features,
            word_waits: WordWaits::Always,
            load_waits: true,
            clock_hertz: 1_000_000_000,
            // A launch blocks when 1,020 commands are waiting.
            queue_depth: Some(1016),
            events_read_streams: false,
            forks_wait_one_way: false,
            graph_branches: MOST_BRANCHES,
            pool_orders_frees: true,
        })
    }

    fn open(&self, index: usize) -> Outcome<Box<dyn Backend>> {
        let (cuda, device) = (self.cuda, self.cuda.device(index)?);
        let (description, context) = (self.describe(index)?, cuda.primary_context(device)?);
        let (pool, waiting_kernels) = Default::default();
        Ok(Box::new(Gpu { cuda, device, context, description, pool, waiting_kernels }))
    }
}

impl Control for Gpu {
    fn description(&self) -> &Description {
        &self.description
    }

    fn make_current(&self) -> Outcome<()> {
        // SAFETY: the context is retained for good.
        unsafe { ask!(self.cuda, cuCtxSetCurrent(self.context)) }
    }

    fn while_current(&self, body: &mut dyn FnMut() -> Outcome<()>) -> Outcome<()> {
        self.enter().and_then(|_current| body())
    }

    fn synchronize(&self) -> Outcome<()> {
        // SAFETY: it takes nothing.
        unsafe { call!(self, cuCtxSynchronize()) }
    }

    fn free_memory(&self) -> Outcome<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to live integers.
        unsafe { call!(self, cuMemGetInfo_v2(&mut free, &mut total)) }.map(|()| free)
    }

    fn enable_peer(&self, index: usize) -> Outcome<bool> {
        let (peer, mut possible) = (self.cuda.device(index)?, 0);
        // SAFETY: the pointer is to a live integer.
        unsafe { ask!(self.cuda, cuDeviceCanAccessPeer(&mut possible, self.device, peer)) }?;
        if possible == 0 {
            return Ok(false);
        }
        let context = self.cuda.primary_context(peer)?;
        // SAFETY: the peer's context is retained for good.
        match unsafe { call!(self, cuCtxEnablePeerAccess(context, 0)) } {
            Err(failure) if failure.code == Some(CUDA_ERROR_TOO_MANY_PEERS as i32) => Ok(false),
            Err(failure) if failure.code != Some(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED as i32) => {
                Err(failure)
            }
            _ => Ok(true),
        }
    }
}
