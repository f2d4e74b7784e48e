//! The CPU as a device.

use crate::internals::{Health, Queue};
use crate::{cores, simt};
use device_api::Feature;
use device_api::contract::{
    Backend, Control, Description, MOST_BRANCHES, Outcome, Runtime, WordWaits,
};
use device_toolchain::{Driver, Target};
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

struct Host {
    warp_size: u32,
}

/// The platform of one device, whose warps are 32 or 64 threads wide.
pub fn discover(warp_size: u32) -> Box<dyn Runtime> {
    Box::new(Host { warp_size })
}

/// The open device.
pub(crate) struct Cpu {
    pub description: Description,
    pub health: Arc<Health>,
    pub null_stream: Arc<Queue>,
    /// Every queue that has a handle or a thread.
    pub queues: Mutex<Vec<Weak<Queue>>>,
}

/// The value of the first line of a `/proc` file that starts with `key`.
fn proc_field(file: &str, key: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    Some(text.lines().find(|line| line.starts_with(key))?.split_once(':')?.1.trim().to_owned())
}

fn memory_bytes(key: &str) -> Option<usize> {
    Some(proc_field("/proc/meminfo", key)?.strip_suffix(" kB")?.parse::<usize>().ok()? << 10)
}

impl Runtime for Host {
    fn driver(&self) -> Driver {
        Driver::default()
    }

    fn device_count(&self) -> usize {
        1
    }

    fn describe(&self, index: usize) -> Outcome<Description> {
        Ok(Description {
            index,
            name: proc_field("/proc/cpuinfo", "model name").unwrap_or_else(|| "CPU".into()),
            target: Target::Host { warp_size: self.warp_size },
            driver: self.driver(),
            pci: None,
            uuid: None,
            total_memory: memory_bytes("MemTotal").unwrap_or(isize::MAX as usize),
            multiprocessors: cores::count() as u32,
            threads_per_multiprocessor: simt::MAX_THREADS,
            shared_bytes_per_block: simt::DYNAMIC_SHARED_BYTES,
            features: vec![
                Feature::UnifiedMemory,
                Feature::RegisteredMemory,
                Feature::IntegratedMemory,
                Feature::VirtualMemory,
            ],
            word_waits: WordWaits::Always,
            load_waits: false,
            clock_hertz: 1_000_000_000,
            queue_depth: None,
            events_read_streams: false,
            forks_wait_one_way: false,
            graph_branches: MOST_BRANCHES,
            pool_orders_frees: false,
        })
    }

    fn open(&self, index: usize) -> Outcome<Box<dyn Backend>> {
        let health = Arc::<Health>::default();
        let null_stream = Queue::new(health.clone());
        let queues = vec![Arc::downgrade(&null_stream)].into();
        Ok(Box::new(Cpu { description: self.describe(index)?, health, null_stream, queues }))
    }
}

impl Control for Cpu {
    fn description(&self) -> &Description {
        &self.description
    }

    fn make_current(&self) -> Outcome<()> {
        // There is only one device.
        Ok(())
    }

    fn synchronize(&self) -> Outcome<()> {
        let queues: Vec<_> = self.queues.lock().iter().filter_map(Weak::upgrade).collect();
        queues.iter().try_for_each(Queue::drain)
    }

    fn free_memory(&self) -> Outcome<usize> {
        Ok(memory_bytes("MemAvailable").unwrap_or(self.description.total_memory))
    }

    fn enable_peer(&self, _: usize) -> Outcome<bool> {
        Ok(true)
    }
}
