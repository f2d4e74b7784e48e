//! A back end with the drivers' awkward habits, whose streams advance when the scheduler says so.
//!
//! An enqueue blocks on a full queue, a free waits for the whole device, and the use of a freed
//! block or a destroyed stream is a panic.

use super::primitives::{Mutex, thread};
use crate::ErrorKind;
use crate::contract::*;
use device_toolchain::{Driver, Image, Target};
use shuttle::rand::Rng;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::{CStr, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

/// How many commands a stream holds. Events count too, which is stricter than any real driver.
const CAPACITY: usize = 3;

/// A stream's index, and how many of its commands have to have run.
type Point = (usize, usize);

#[derive(Clone, Copy)]
enum Command {
    Nothing,
    Copy(Transfer),
    Zero(usize, usize),
    Call(HostFunction, usize),
    Await(Point),
    AwaitWord(usize, u32),
}

#[derive(Default)]
struct Queue {
    commands: VecDeque<Command>,
    done: usize,
    is_destroyed: bool,
}

#[derive(Default)]
struct State {
    queues: Vec<Queue>,
    events: Vec<Point>,
    blocks: BTreeMap<usize, Vec<u64>>,
    is_stopped: bool,
    failing_waits: usize,
}

impl State {
    fn has_passed(&self, (stream, count): Point) -> bool {
        assert!(!self.queues[stream].is_destroyed, "a destroyed stream was used");
        self.queues[stream].done >= count
    }

    fn end(&self, stream: usize) -> Point {
        (stream, self.queues[stream].done + self.queues[stream].commands.len())
    }

    fn check_allocated(&self, address: usize) {
        let block = self.blocks.range(..=address).next_back();
        assert!(
            block.is_some_and(|(start, words)| address < start + 8 * words.len()),
            "use after free"
        );
    }

    fn can_run(&self, queue: &Queue) -> bool {
        queue.commands.front().is_some_and(|command| match *command {
            Command::Await((stream, count)) => self.queues[stream].done >= count,
            Command::AwaitWord(address, value) => {
                self.check_allocated(address);
                // SAFETY: the word is in a live block, and all access to it is atomic.
                unsafe { AtomicU32::from_ptr(address as _) }.load(SeqCst) >= value
            }
            _ => true,
        })
    }
}

#[derive(Clone)]
pub(super) struct Simulator(Arc<Mutex<State>>, Description);

fn index(stream: StreamHandle) -> usize {
    stream.get::<()>() as usize
}

impl Simulator {
    /// `has_quirks` gives it NVIDIA's limit on queues and HIP's events.
    pub fn new(has_quirks: bool) -> Self {
        let description = Description {
            index: 0,
            name: "simulator".into(),
            target: Target::Host { warp_size: 32 },
            driver: Driver::default(),
            pci: None,
            uuid: None,
            total_memory: 1 << 20,
            multiprocessors: 1,
            threads_per_multiprocessor: 1024,
            shared_bytes_per_block: 0,
            features: Vec::new(),
            word_waits: WordWaits::Always,
            load_waits: false,
            clock_hertz: 1_000_000_000,
            queue_depth: has_quirks.then_some(1),
            events_read_streams: has_quirks,
            forks_wait_one_way: false,
            graph_branches: 1,
            pool_orders_frees: false,
        };
        Self(Arc::default(), description)
    }

    /// Runs commands, of a random stream each time, until [`stop`](Self::stop).
    pub fn run(&self) {
        while !self.0.lock().is_stopped {
            let state = self.0.lock();
            let queues = state.queues.iter().enumerate();
            let ready: Vec<_> = queues.filter(|(_, queue)| state.can_run(queue)).collect();
            if !ready.is_empty() {
                let (stream, queue) = ready[shuttle::rand::thread_rng().gen_range(0..ready.len())];
                let command = queue.commands[0];
                match command {
                    Command::Copy(copy) => {
                        state.check_allocated(copy.source);
                        state.check_allocated(copy.destination);
                    }
                    Command::Zero(address, _) => state.check_allocated(address),
                    _ => {}
                }
                drop(state);
                self.execute(stream, command);
            } else {
                drop(state);
            }
            thread::yield_now();
        }
    }

    fn execute(&self, stream: usize, command: Command) {
        // SAFETY: the memory is in live blocks, and a host function gets the data that it came with.
        unsafe {
            match command {
                Command::Copy(transfer) => transfer.run_on_host(),
                Command::Zero(address, bytes) => (address as *mut u8).write_bytes(0, bytes),
                Command::Call(function, data) => function(data as _),
                _ => {}
            }
        }
        let queue = &mut self.0.lock().queues[stream];
        queue.commands.pop_front();
        queue.done += 1;
    }

    pub fn stop(&self) {
        self.0.lock().is_stopped = true;
    }

    /// Makes the next `wait_event` fail.
    pub fn fail_next_wait(&self) {
        self.0.lock().failing_waits += 1;
    }

    fn wait_until(&self, is_over: impl Fn(&State) -> bool) -> Outcome<()> {
        while !is_over(&self.0.lock()) {
            thread::yield_now();
        }
        Ok(())
    }

    fn push(&self, stream: StreamHandle, command: Command) -> Outcome<()> {
        self.wait_until(|state| state.queues[index(stream)].commands.len() < CAPACITY)?;
        let queue = &mut self.0.lock().queues[index(stream)];
        assert!(!queue.is_destroyed, "a destroyed stream was used");
        queue.commands.push_back(command);
        Ok(())
    }

    fn point(&self, event: EventHandle) -> Point {
        self.0.lock().events[event.get::<()>() as usize]
    }
}

/// Implements functions that no scenario needs.
macro_rules! unsupported {
    ($($([$unsafe:tt])? $name:ident($($type:ty),*) -> $result:ty;)*) => {$(
        $($unsafe)? fn $name(&self, $(_: $type),*) -> Outcome<$result> {
            Err(Failure::new(ErrorKind::Unsupported, stringify!($name)))
        }
    )*};
}

impl Auxiliary for Simulator {
    fn profiler(&self) -> Option<Profiler> {
        None
    }
}

impl Control for Simulator {
    fn description(&self) -> &Description {
        &self.1
    }

    fn synchronize(&self) -> Outcome<()> {
        self.wait_until(|state| state.queues.iter().all(|queue| queue.commands.is_empty()))
    }

    unsupported! {
        make_current() -> ();
        free_memory() -> usize;
        enable_peer(usize) -> bool;
    }
}

impl Memory for Simulator {
    fn allocate(&self, placement: Placement, bytes: usize) -> Outcome<Block> {
        let mut words = vec![u64::MAX; bytes.div_ceil(8)];
        let address = words.as_mut_ptr() as usize;
        self.0.lock().blocks.insert(address, words);
        Ok(Block::new(placement, address, bytes))
    }

    unsafe fn free(&self, block: Block) -> Outcome<()> {
        // The block goes first, so that work which still uses it is caught.
        let _memory = self.0.lock().blocks.remove(&block.address).expect("a double free");
        self.synchronize()
    }

    unsafe fn zero(&self, stream: StreamHandle, address: usize, bytes: usize) -> Outcome<()> {
        self.push(stream, Command::Zero(address, bytes))
    }

    unsupported! {
        [unsafe] register(usize, usize) -> Block;
        [unsafe] allocate_pooled(StreamHandle, usize) -> Block;
        [unsafe] free_pooled(StreamHandle, Block) -> ();
        trim_pool() -> ();
        [unsafe] prefer(usize, usize, Side) -> ();
        [unsafe] prefetch(StreamHandle, usize, usize, Side) -> ();
    }
}

impl Copies for Simulator {
    unsafe fn copy(&self, stream: StreamHandle, transfer: &Transfer) -> Outcome<()> {
        self.push(stream, Command::Copy(*transfer))
    }

    unsupported! {
        [unsafe] copy_peer(StreamHandle, &Transfer, [usize; 2]) -> ();
    }
}

impl Streams for Simulator {
    fn create_stream(&self, _: Option<f64>) -> Outcome<StreamHandle> {
        let queues = &mut self.0.lock().queues;
        queues.push(Queue::default());
        Ok(StreamHandle::new((queues.len() - 1) as *const ()))
    }

    unsafe fn destroy_stream(&self, stream: StreamHandle) -> Outcome<()> {
        self.0.lock().queues[index(stream)].is_destroyed = true;
        Ok(())
    }

    unsafe fn query_stream(&self, stream: StreamHandle) -> Outcome<bool> {
        let state = self.0.lock();
        Ok(state.has_passed(state.end(index(stream))))
    }

    unsafe fn synchronize_stream(&self, stream: StreamHandle) -> Outcome<()> {
        let end = self.0.lock().end(index(stream));
        self.wait_until(|state| state.has_passed(end))
    }

    unsafe fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Outcome<()> {
        if std::mem::take(&mut self.0.lock().failing_waits) > 0 {
            return Err(Failure::new(ErrorKind::Driver, "an injected failure"));
        }
        self.push(stream, Command::Await(self.point(event)))
    }

    unsafe fn wait_word(&self, stream: StreamHandle, address: usize, value: u32) -> Outcome<()> {
        self.push(stream, Command::AwaitWord(address, value))
    }

    unsafe fn call_host(
        &self,
        stream: StreamHandle,
        function: HostFunction,
        data: *mut c_void,
    ) -> Outcome<()> {
        self.push(stream, Command::Call(function, data as usize))
    }
}

impl Events for Simulator {
    fn create_event(&self, _: bool) -> Outcome<EventHandle> {
        let events = &mut self.0.lock().events;
        events.push((0, 0));
        Ok(EventHandle::new((events.len() - 1) as *const ()))
    }

    unsafe fn destroy_event(&self, _: EventHandle) -> Outcome<()> {
        Ok(())
    }

    unsafe fn record_event(&self, event: EventHandle, stream: StreamHandle) -> Outcome<()> {
        self.push(stream, Command::Nothing)?;
        let mut state = self.0.lock();
        state.events[event.get::<()>() as usize] = state.end(index(stream));
        Ok(())
    }

    unsafe fn query_event(&self, event: EventHandle) -> Outcome<bool> {
        let point = self.point(event);
        Ok(self.0.lock().has_passed(point))
    }

    unsafe fn synchronize_event(&self, event: EventHandle) -> Outcome<()> {
        let point = self.point(event);
        self.wait_until(|state| state.has_passed(point))
    }

    unsupported! {
        [unsafe] elapsed(EventHandle, EventHandle) -> Duration;
    }
}

impl Graphs for Simulator {
    unsupported! {
        [unsafe] begin_capture(StreamHandle) -> ();
        [unsafe] end_capture(StreamHandle) -> GraphHandle;
        [unsafe] capture_id(StreamHandle) -> Option<u64>;
        swap_capture_mode(u32) -> u32;
        [unsafe] capture_ends(StreamHandle) -> Vec<NodeHandle>;
        [unsafe] detach_capture(StreamHandle) -> ();
        [unsafe] predecessors(StreamHandle, NodeHandle) -> Vec<NodeHandle>;
        [unsafe] connect(StreamHandle, &[[NodeHandle; 2]]) -> ();
        [unsafe] nest_graph(GraphHandle, StreamHandle) -> ();
        [unsafe] launch_graph(GraphHandle, StreamHandle) -> ();
        [unsafe] destroy_graph(GraphHandle) -> ();
    }
}

impl Kernels for Simulator {
    unsupported! {
        [unsafe] load(&Image) -> ModuleHandle;
        [unsafe] unload(ModuleHandle) -> ();
        [unsafe] function(ModuleHandle, &Image, &CStr) -> Function;
        [unsafe] global(ModuleHandle, &CStr) -> usize;
        [unsafe] occupancy(FunctionHandle, u32, usize) -> u32;
        [unsafe] launch(StreamHandle, &Dispatch) -> ();
    }
}
