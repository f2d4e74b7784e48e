//! A wrapper of the selected back end that logs each call, and can fail or skip it.

use anydevice::{Device, ErrorKind, Platform};
use device_api::contract::*;
use device_api::internals::{self, Options};
use device_toolchain::Image;
use std::ffi::{CStr, c_void};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

/// What becomes of a call.
pub enum Verdict {
    Pass,
    Fail(ErrorKind),
    /// Report success, or `true`, and do nothing.
    Pretend,
    /// Meet the test at the barrier twice, and then make the call.
    Block(Arc<Barrier>),
}

type Rule = Box<dyn FnMut(&'static str) -> Verdict + Send>;

#[derive(Clone)]
pub struct Observer(Arc<Mutex<(Vec<&'static str>, Rule)>>);

impl Observer {
    /// The calls since this was last asked.
    pub fn take_calls(&self) -> Vec<&'static str> {
        std::mem::take(&mut self.0.lock().unwrap().0)
    }

    pub fn set_rule(&self, rule: impl FnMut(&'static str) -> Verdict + Send + 'static) {
        self.0.lock().unwrap().1 = Box::new(rule);
    }

    /// Makes the next call of this name block. The barrier is met once when that has happened, and
    /// once more to let the call go on.
    pub fn block_next(&self, name: &'static str) -> Arc<Barrier> {
        let barrier = Arc::new(Barrier::new(2));
        let mut unused = Some(barrier.clone());
        self.set_rule(move |call| {
            unused.take_if(|_| call == name).map_or(Verdict::Pass, Verdict::Block)
        });
        barrier
    }

    /// Whether the call is to be made.
    fn admit(&self, call: &'static str) -> Outcome<bool> {
        let verdict = {
            let (calls, rule) = &mut *self.0.lock().unwrap();
            calls.push(call);
            rule(call)
        };
        match verdict {
            Verdict::Block(barrier) => {
                barrier.wait();
                barrier.wait();
                Ok(true)
            }
            Verdict::Pass => Ok(true),
            Verdict::Fail(kind) => Err(Failure::new(kind, format!("injected into {call}"))),
            Verdict::Pretend => Ok(false),
        }
    }
}

struct Observed(Box<dyn Backend>, Observer);

/// Another handle of `like`'s hardware, with its own state, whose calls are observed.
pub fn observed(like: &Device) -> (Device, Observer) {
    let runtime = match like.info().platform() {
        Platform::Amd => device_hip::discover().unwrap(),
        Platform::Nvidia => device_nvidia::discover().unwrap(),
        _ => device_host::discover(like.info().warp_size()),
    };
    let observer = Observer(Arc::new(Mutex::new((Vec::new(), Box::new(|_| Verdict::Pass)))));
    let backend = Observed(runtime.open(like.info().index()).unwrap(), observer.clone());
    let device =
        internals::open(Box::new(backend), Options::default(), device_algorithms::raw::preload);
    observer.take_calls();
    (device.unwrap(), observer)
}

macro_rules! forward {
    ($($([$unsafe:tt])? $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(= $pretence:expr)?;)*) => {$(
        $($unsafe)? fn $name(&self, $($argument: $type),*) -> Outcome<$result> {
            let _is_made = self.1.admit(stringify!($name))?;
            $(if !_is_made { return Ok($pretence); })?
            $($unsafe)? { self.0.$name($($argument),*) }
        }
    )*};
}

impl Auxiliary for Observed {
    fn profiler(&self) -> Option<Profiler> {
        self.0.profiler()
    }
}

impl Control for Observed {
    fn description(&self) -> &Description {
        self.0.description()
    }

    forward! {
        make_current() -> ();
        synchronize() -> ();
        free_memory() -> usize;
        enable_peer(index: usize) -> bool;
    }
}

impl Memory for Observed {
    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        self.0.virtual_memory()
    }

    forward! {
        allocate(placement: Placement, bytes: usize) -> Block;
        [unsafe] register(host: usize, bytes: usize) -> Block;
        [unsafe] free(block: Block) -> ();
        [unsafe] allocate_pooled(stream: StreamHandle, bytes: usize) -> Block;
        [unsafe] free_pooled(stream: StreamHandle, block: Block) -> ();
        trim_pool() -> ();
        [unsafe] zero(stream: StreamHandle, address: usize, bytes: usize) -> ();
        [unsafe] prefer(address: usize, bytes: usize, side: Side) -> ();
        [unsafe] prefetch(stream: StreamHandle, address: usize, bytes: usize, side: Side) -> ();
    }
}

impl Copies for Observed {
    forward! {
        [unsafe] copy(stream: StreamHandle, transfer: &Transfer) -> ();
        [unsafe] copy_peer(stream: StreamHandle, transfer: &Transfer, devices: [usize; 2]) -> ();
    }
}

impl Streams for Observed {
    forward! {
        create_stream(priority: Option<f64>) -> StreamHandle;
        [unsafe] destroy_stream(stream: StreamHandle) -> ();
        [unsafe] query_stream(stream: StreamHandle) -> bool = true;
        [unsafe] synchronize_stream(stream: StreamHandle) -> ();
        [unsafe] wait_event(stream: StreamHandle, event: EventHandle) -> () = ();
        [unsafe] wait_word(stream: StreamHandle, address: usize, value: u32) -> ();
        [unsafe] call_host(stream: StreamHandle, function: HostFunction, data: *mut c_void) -> ();
    }
}

impl Events for Observed {
    forward! {
        create_event(timed: bool) -> EventHandle;
        [unsafe] destroy_event(event: EventHandle) -> ();
        [unsafe] record_event(event: EventHandle, stream: StreamHandle) -> ();
        [unsafe] query_event(event: EventHandle) -> bool = true;
        [unsafe] synchronize_event(event: EventHandle) -> ();
        [unsafe] elapsed(start: EventHandle, end: EventHandle) -> Duration;
    }
}

impl Graphs for Observed {
    forward! {
        [unsafe] begin_capture(stream: StreamHandle) -> ();
        [unsafe] capture_id(stream: StreamHandle) -> Option<u64>;
        swap_capture_mode(mode: u32) -> u32;
        [unsafe] capture_ends(stream: StreamHandle) -> Vec<NodeHandle>;
        [unsafe] detach_capture(stream: StreamHandle) -> ();
        [unsafe] predecessors(stream: StreamHandle, node: NodeHandle) -> Vec<NodeHandle>;
        [unsafe] connect(stream: StreamHandle, edges: &[[NodeHandle; 2]]) -> ();
        [unsafe] nest_graph(graph: GraphHandle, stream: StreamHandle) -> ();
        [unsafe] launch_graph(graph: GraphHandle, stream: StreamHandle) -> ();
        [unsafe] destroy_graph(graph: GraphHandle) -> ();
    }

    // A driver ends a capture even when it fails.
    unsafe fn end_capture(&self, stream: StreamHandle) -> Outcome<GraphHandle> {
        // SAFETY: the caller keeps the contract's rules.
        let graph = unsafe { self.0.end_capture(stream) };
        self.1.admit("end_capture").and(graph)
    }
}

impl Kernels for Observed {
    forward! {
        [unsafe] load(image: &Image) -> ModuleHandle;
        [unsafe] unload(module: ModuleHandle) -> ();
        [unsafe] function(module: ModuleHandle, image: &Image, name: &CStr) -> Function;
        [unsafe] global(module: ModuleHandle, name: &CStr) -> usize;
        [unsafe] occupancy(function: FunctionHandle, threads: u32, shared_bytes: usize) -> u32;
        [unsafe] launch(stream: StreamHandle, dispatch: &Dispatch) -> ();
    }
}
