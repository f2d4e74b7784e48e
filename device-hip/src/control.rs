//! Loading the runtime, and describing and opening its devices.

use crate::bindings::hip::*;
use crate::exit::{self, Call};
use crate::internals::{Gpu, Hip};
use device_api::contract::{
    Backend, Control, Description, Failure, NoRuntime, Outcome, Runtime, WordWaits, text_of,
};
use device_api::{ErrorKind, Feature};
use device_toolchain::Driver;
use device_toolchain::discovery::{ROCM, Unfit};

const OLDEST: (u32, u32) = (6, 1);

// The functions that only one feature needs.
const POOL_FUNCTIONS: &[&str] = &[
    "hipMemPoolCreate",
    "hipMemPoolSetAttribute",
    "hipMemPoolTrimTo",
    "hipMallocFromPoolAsync",
    "hipFreeAsync",
];
const UNIFIED_FUNCTIONS: &[&str] = &["hipMallocManaged", "hipMemAdvise", "hipMemPrefetchAsync"];
const PAGE_FUNCTIONS: &[&str] = &[
    "hipMemGetAllocationGranularity",
    "hipMemAddressReserve",
    "hipMemAddressFree",
    "hipMemCreate",
    "hipMemRelease",
    "hipMemMap",
    "hipMemUnmap",
    "hipMemSetAccess",
];
const WAIT_FUNCTIONS: &[&str] = &["hipStreamWaitValue32"];

struct Amd {
    hip: &'static Hip,
    count: usize,
}

/// Loads and initialises AMD's runtime, or takes the one that the process has loaded.
pub fn discover() -> Result<Box<dyn Runtime>, NoRuntime> {
    let library = ROCM.library(&["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"])?;
    let mut hip =
    // SAFETY: the library is the runtime.
        Hip { functions: unsafe { Functions::load(&library) }, driver: Driver::default() };
    let (mut version, mut count) = (0, 0);
    // SAFETY: the pointers are to live integers.
    let (_, counted) = unsafe {
        (ask!(hip, hipRuntimeGetVersion(&mut version)), ask!(hip, hipGetDeviceCount(&mut count)))
    };
    let version = (version as u32 / 10_000_000, version as u32 / 100_000 % 100);
    let is_required = |name: &&str| {
        ![POOL_FUNCTIONS, UNIFIED_FUNCTIONS, PAGE_FUNCTIONS, WAIT_FUNCTIONS].concat().contains(name)
    };
    let fitness =
        library.require("HIP", version, OLDEST, hip.functions.missing().find(is_required));
    let path = library.path().display();
    match counted {
        Err(failure) if failure.code != Some(hipErrorNoDevice as i32) => {
            fitness?;
            return Err(NoRuntime::Broken(format!("{path}: {}", failure.text)));
        }
        // An old ROCm on a machine with no AMD GPU is in nobody's way.
        _ if count <= 0 => {
            let found = format!("{path} is HIP {}.{}", version.0, version.1);
            return Err(NoRuntime::Empty(fitness.map_or_else(|Unfit(reason)| reason, |()| found)));
        }
        _ => fitness?,
    }
    hip.driver = Driver { version: Some(version), library: Some(library.path().to_owned()) };
    Ok(Box::new(Amd { hip: Box::leak(Box::new(hip)), count: count as usize }))
}

impl Runtime for Amd {
    fn driver(&self) -> Driver {
        self.hip.driver.clone()
    }

    fn device_count(&self) -> usize {
        self.count
    }

    fn describe(&self, index: usize) -> Outcome<Description> {
        let _call = Call::begin()?;
        let (hip, mut device, mut can_wait) = (self.hip, hipDeviceProp_tR0600::default(), 0);
        let (mut least, mut greatest, mut kilohertz) = (0, 0, 0);
        // SAFETY: the pointers are to live values, and this function's struct never changes.
        unsafe {
            ask!(hip, hipDeviceGetStreamPriorityRange(&mut least, &mut greatest))?;
            ask!(hip, hipGetDevicePropertiesR0600(&mut device, index as i32))?;
            let rate = hipDeviceAttributeWallClockRate;
            ask!(hip, hipDeviceGetAttribute(&mut kilohertz, rate, index as i32))?;
            ask!(
                hip,
                hipDeviceGetAttribute(
                    &mut can_wait,
                    hipDeviceAttributeCanUseStreamWaitValue,
                    index as i32
                )
            )?;
        }
        let (mut has_pages, attribute) = (0, hipDeviceAttributeVirtualMemoryManagementSupported);
        // SAFETY: the pointer is to a live integer, which stays 0 if HIP does not know the attribute.
        let _ =
            unsafe { ask!(hip, hipDeviceGetAttribute(&mut has_pages, attribute, index as i32)) };
        let has = |flag: i32, functions: &[&str]| {
            flag != 0 && !hip.functions.missing().any(|name| functions.contains(&name))
        };
        let features = [
            (
                Feature::UnifiedMemory,
                has(device.managedMemory & device.concurrentManagedAccess, UNIFIED_FUNCTIONS),
            ),
            (Feature::RegisteredMemory, device.canMapHostMemory != 0),
            (Feature::MemoryPools, has(device.memoryPoolsSupported, POOL_FUNCTIONS)),
            (Feature::VirtualMemory, has(has_pages, PAGE_FUNCTIONS)),
            (Feature::StreamPriorities, least != greatest),
            (Feature::IntegratedMemory, device.integrated != 0),
        ];
        let target = text_of(&device.gcnArchName).parse();
        Ok(Description {
            index,
            name: text_of(&device.name),
            target: target
                .map_err(|reason: String| Failure::new(ErrorKind::Unsupported, reason))?,
            driver: self.driver(),
            pci: Some(
                [device.pciDomainID, device.pciBusID, device.pciDeviceID].map(|id| id as u32),
            ),
            // The bytes are the digits that ROCm's tools print.
            uuid: Some(format!("GPU-{}", text_of(&device.uuid.bytes))),
            total_memory: device.totalGlobalMem,
            multiprocessors: device.multiProcessorCount as u32,
            threads_per_multiprocessor: device.maxThreadsPerMultiProcessor as u32,
            shared_bytes_per_block: device.sharedMemPerBlock,
            features: features
                .into_iter()
                .filter_map(|(feature, has)| has.then_some(feature))
                .collect(),
            // In a capture, the runtime's wait succeeds, runs at once and adds no node.
            word_waits: if has(can_wait, WAIT_FUNCTIONS) {
                WordWaits::Uncaptured
            } else {
                WordWaits::Never
            },
            load_waits: false,
            clock_hertz: 1000 * kilohertz.max(1) as u64,
            queue_depth: None,
            events_read_streams: true,
            // Ending a capture recurses along the waits between its forks, and overflows the stack
            // if they form a cycle.
            forks_wait_one_way: true,
            // Before 6.3, the runtime loses edges between a graph's branches. From then on it has four
            // queues for them, and may lose a node's edge to its fifth successor.
            graph_branches: if self.hip.driver.version < Some((6, 3)) { 1 } else { 4 },
            // The runtime would offer a block that is still in use to the stream that allocated it,
            // whichever stream freed it. Its next free of that block would then wait for the device.
            pool_orders_frees: false,
        })
    }

    fn open(&self, index: usize) -> Outcome<Box<dyn Backend>> {
        exit::watch(self.hip, index as i32);
        Ok(Box::new(Gpu {
            hip: self.hip,
            device: index as i32,
            description: self.describe(index)?,
            pool: Default::default(),
        }))
    }
}

impl Control for Gpu {
    fn description(&self) -> &Description {
        &self.description
    }

    fn make_current(&self) -> Outcome<()> {
        let _call = Call::begin()?;
        // SAFETY: the runtime has counted this device.
        unsafe { ask!(self.hip, hipSetDevice(self.device)) }
    }

    fn while_current(&self, body: &mut dyn FnMut() -> Outcome<()>) -> Outcome<()> {
        self.enter().and_then(|_current| body())
    }

    fn synchronize(&self) -> Outcome<()> {
        // SAFETY: it takes nothing.
        unsafe { call!(self, hipDeviceSynchronize()) }
    }

    fn free_memory(&self) -> Outcome<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to live integers.
        unsafe { call!(self, hipMemGetInfo(&mut free, &mut total)) }.map(|()| free)
    }

    fn enable_peer(&self, index: usize) -> Outcome<bool> {
        let (_call, peer, mut possible) = (Call::begin()?, index as i32, 0);
        // SAFETY: the pointer is to a live integer.
        unsafe { ask!(self.hip, hipDeviceCanAccessPeer(&mut possible, self.device, peer)) }?;
        if possible == 0 {
            return Ok(false);
        }
        // SAFETY: it takes no pointer.
        match unsafe { call!(self, hipDeviceEnablePeerAccess(peer, 0)) } {
            Err(failure) if failure.code != Some(hipErrorPeerAccessAlreadyEnabled as i32) => {
                Err(failure)
            }
            _ => Ok(true),
        }
    }
}
