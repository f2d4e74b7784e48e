//! Our own copy of an MPI communicator. Every call is nonblocking, so that it can be given up.

use crate::transfer::{Kind, Part, Transfer, late};
use bytemuck::Pod;
use device_algorithms::Operator;
use device_algorithms::raw::Type;
use device_api::ErrorKind;
use device_api::contract::{Failure, Outcome, text_of};
use device_api::raw::Health;
use mpi::ffi::*;
use std::ffi::{c_int, c_void};
use std::mem::{self, ManuallyDrop};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

pub struct World {
    handle: MPI_Comm,
    pub timeout: Duration,
    creator: ThreadId,
}

// SAFETY: a handle is the same on every thread. Only its creator calls MPI through it, unless
// `allows_any_thread` has said that any thread may.
unsafe impl Send for World {}
// SAFETY: as above.
unsafe impl Sync for World {}

fn check(status: c_int) -> Outcome<()> {
    if status == MPI_SUCCESS as c_int {
        return Ok(());
    }
    let (mut text, mut len) = ([0; MPI_MAX_ERROR_STRING as usize], 0);
    // SAFETY: the text has the room that MPI asks for.
    unsafe { MPI_Error_string(status, text.as_mut_ptr(), &mut len) };
    Err(Failure::from_driver(ErrorKind::Communication, "MPI", status, &text_of(&text)))
}

/// Fails unless MPI has been initialised, and not yet finalised.
pub fn check_running() -> Outcome<()> {
    let (mut has_begun, mut has_ended) = (0, 0);
    // SAFETY: any thread may ask this at any time, and the pointers are to live integers.
    unsafe { check(MPI_Initialized(&mut has_begun)).and(check(MPI_Finalized(&mut has_ended))) }?;
    match (has_begun, has_ended) {
        (1.., 0) => Ok(()),
        _ => Err(Failure::new(
            ErrorKind::InvalidState,
            "MPI has not been initialised, or has been finalised",
        )),
    }
}

/// A number, with the operators as the library's own reductions have them.
trait Combined: Pod {
    fn combine(self, operator: Operator, other: Self) -> Self;
}

macro_rules! combined {
    ($($integer:ty),*; $($float:ty),*) => {
        $(impl Combined for $integer {
            fn combine(self, operator: Operator, other: Self) -> Self {
                [self.wrapping_add(other), self.min(other), self.max(other)][operator as usize]
            }
        })*
        $(impl Combined for $float {
            fn combine(self, operator: Operator, other: Self) -> Self {
                match operator {
                    Operator::Sum => self + other,
                    _ if self.is_nan() || other.is_nan() => Self::NAN,
                    _ if self.total_cmp(&other).is_lt() == (operator == Operator::Min) => self,
                    _ => other,
                }
            }
        })*
    };
}

combined!(i8, u8, i32, u32, i64, u64; f32, f64);

/// MPI's own operators are not used, since some of them saturate or ignore that a type is unsigned.
fn user_function(element: Type, operator: Operator) -> MPI_User_function {
    unsafe extern "C" fn apply<T: Combined, const OPERATOR: usize>(
        x: *mut c_void,
        y: *mut c_void,
        len: *mut c_int,
        _: *mut MPI_Datatype,
    ) {
        let (x, y, operator) =
            (x.cast::<T>(), y.cast::<T>(), [Operator::Sum, Operator::Min, Operator::Max][OPERATOR]);
        // SAFETY: MPI gives two arrays of `len` elements of the call's type, at any alignment.
        unsafe {
            for i in 0..*len as usize {
                y.add(i).write_unaligned(
                    x.add(i).read_unaligned().combine(operator, y.add(i).read_unaligned()),
                );
            }
        }
    }
    fn of<T: Combined>(operator: Operator) -> MPI_User_function {
        Some([apply::<T, 0>, apply::<T, 1>, apply::<T, 2>][operator as usize])
    }
    let all =
        [of::<f32>, of::<f64>, of::<i8>, of::<u8>, of::<i32>, of::<u32>, of::<i64>, of::<u64>];
    all[element as usize](operator)
}

impl World {
    /// # Safety
    /// `other` is a valid intracommunicator, and this thread may call MPI.
    pub unsafe fn copy_of(other: MPI_Comm, timeout: Duration) -> Outcome<Self> {
        // SAFETY: the caller guarantees the communicator. MPI may write the new handle later if the
        // wait is given up, so that is leaked then.
        unsafe {
            let mut world = ManuallyDrop::new(Box::new(Self {
                handle: RSMPI_COMM_NULL,
                timeout,
                creator: thread::current().id(),
            }));
            let place = &raw mut world.handle;
            wait(timeout, 1, |_, request| MPI_Comm_idup(other, place, request))?;
            let world = *ManuallyDrop::into_inner(world);
            check(MPI_Comm_set_errhandler(world.handle, RSMPI_ERRORS_RETURN)).map(|()| world)
        }
    }

    /// This rank, and the number of ranks.
    pub fn place(&self) -> Outcome<[i32; 2]> {
        let [mut rank, mut size] = [0; 2];
        // SAFETY: the handle is valid, and the pointers are to live integers.
        unsafe {
            check(MPI_Comm_rank(self.handle, &mut rank))
                .and(check(MPI_Comm_size(self.handle, &mut size)))
        }?;
        Ok([rank, size])
    }

    pub fn allows_any_thread() -> bool {
        let mut level = 0;
        // SAFETY: any thread may ask this, and the pointer is to a live integer.
        unsafe {
            MPI_Query_thread(&mut level) == MPI_SUCCESS as c_int && level == RSMPI_THREAD_MULTIPLE
        }
    }

    /// The bitwise or of every rank's `words`.
    pub fn union<const N: usize>(&self, words: [u64; N]) -> Outcome<[u64; N]> {
        self.union_within(self.timeout, words)
    }

    /// The same, with another timeout.
    pub fn union_within<const N: usize>(
        &self,
        timeout: Duration,
        words: [u64; N],
    ) -> Outcome<[u64; N]> {
        // MPI may go on using both arrays if the wait is given up, so they are leaked then.
        let mut both = ManuallyDrop::new(Box::new([words, [0; N]]));
        let [own, all] = both.each_mut().map(|words| words.as_mut_ptr().cast());
        // SAFETY: each array has `N` words, and stays for as long as MPI may use it.
        unsafe {
            wait(timeout, 1, |_, request| {
                MPI_Iallreduce(
                    own,
                    all,
                    N as c_int,
                    RSMPI_UINT64_T,
                    RSMPI_BOR,
                    self.handle,
                    request,
                )
            })
        }?;
        Ok(ManuallyDrop::into_inner(both)[1])
    }

    /// Runs `transfer`, whose parts are on the host and below 2 GiB each.
    ///
    /// # Safety
    /// This thread may call MPI. Nothing else uses the parts meanwhile, and if this fails, they stay
    /// allocated for good.
    pub unsafe fn run(&self, transfer: &Transfer) -> Outcome<()> {
        check_running()?;
        if transfer.kind == Kind::Exchange {
            // SAFETY: this function has the same requirements.
            return unsafe { self.exchange(transfer) };
        }
        if self.union(transfer.signature())? != transfer.signature() {
            return Err(Health::mismatch());
        }
        let ([x, y], handle) = (transfer.sides(), self.handle);
        let (from, to, bytes) =
            (x.address as *const c_void, y.address as *mut c_void, x.bytes as c_int);
        // SAFETY: all ranks make this call, and each count stays within its part. MPI keeps an
        // operator that has been freed for as long as a call uses it.
        let start = |_, request| unsafe {
            match transfer.kind {
                Kind::AllReduce(element, operator) | Kind::ReduceScatter(element, operator) => {
                    let words = [RSMPI_UINT8_T, RSMPI_UINT16_T, RSMPI_UINT32_T, RSMPI_UINT64_T];
                    let (word, len) = (
                        words[element.bytes().ilog2() as usize],
                        (y.bytes / element.bytes()) as c_int,
                    );
                    let reduce = if matches!(transfer.kind, Kind::AllReduce(..)) {
                        MPI_Iallreduce
                    } else {
                        MPI_Ireduce_scatter_block
                    };
                    let mut own = mem::zeroed();
                    MPI_Op_create(user_function(element, operator), 1, &mut own);
                    (reduce(from, to, len, word, own, handle, request), MPI_Op_free(&mut own)).0
                }
                Kind::Broadcast(root) => {
                    MPI_Ibcast(to, bytes, RSMPI_UINT8_T, root as c_int, handle, request)
                }
                Kind::AllGather | Kind::Exchange => MPI_Iallgather(
                    from,
                    bytes,
                    RSMPI_UINT8_T,
                    to,
                    bytes,
                    RSMPI_UINT8_T,
                    handle,
                    request,
                ),
            }
        };
        // SAFETY: `start` writes a request.
        unsafe { wait(self.timeout, usize::from(bytes > 0), start) }.map(drop)
    }

    /// # Safety
    /// The same as for [`run`](Self::run).
    unsafe fn exchange(&self, Transfer { inputs, outputs, .. }: &Transfer) -> Outcome<()> {
        // SAFETY: each count is that of its part, which the caller guarantees.
        unsafe {
            let start = |index: usize, request| match outputs.get(index) {
                Some(&Part { peer, address, bytes }) => MPI_Irecv(
                    address as _,
                    bytes as _,
                    RSMPI_UINT8_T,
                    peer as _,
                    RSMPI_ANY_TAG,
                    self.handle,
                    request,
                ),
                None => {
                    let part @ Part { peer, address, bytes } = inputs[index - outputs.len()];
                    MPI_Isend(
                        address as _,
                        bytes as _,
                        RSMPI_UINT8_T,
                        peer as _,
                        part.companions(inputs) as _,
                        self.handle,
                        request,
                    )
                }
            };
            for (status, part) in
                wait(self.timeout, outputs.len() + inputs.len(), start)?.iter().zip(outputs)
            {
                let mut bytes = 0;
                check(MPI_Get_count(status, RSMPI_UINT8_T, &mut bytes))?;
                if [bytes, status.MPI_TAG].map(|own| own as usize)
                    != [part.bytes, part.companions(outputs)]
                {
                    return Err(Health::mismatch());
                }
            }
        }
        Ok(())
    }
}

/// Starts `count` requests, and waits for them. It gives their statuses.
///
/// # Safety
/// `start` writes a request for each index if it succeeds, and this thread may call MPI.
unsafe fn wait(
    timeout: Duration,
    count: usize,
    start: impl Fn(usize, *mut MPI_Request) -> c_int,
) -> Outcome<Vec<MPI_Status>> {
    let begun = Instant::now();
    // SAFETY: a status is plain data, and each request is one that `start` has written.
    unsafe {
        let mut requests = vec![RSMPI_REQUEST_NULL; count];
        requests
            .iter_mut()
            .enumerate()
            .try_for_each(|(index, request)| check(start(index, request)))?;
        let finish = |request: &mut MPI_Request| loop {
            let (mut is_done, mut status, mut class) = (0, mem::zeroed(), 0);
            let outcome = MPI_Test(request, &mut is_done, &mut status);
            MPI_Error_class(outcome, &mut class);
            match check(outcome) {
                Err(_) if class == MPI_ERR_TRUNCATE as c_int => return Err(Health::mismatch()),
                Ok(()) if is_done == 0 && begun.elapsed() > timeout => return Err(late(timeout)),
                Ok(()) if is_done == 0 => thread::yield_now(),
                other => return other.map(|()| status),
            }
        };
        requests.iter_mut().map(finish).collect()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if check_running().is_ok()
            && (Self::allows_any_thread() || thread::current().id() == self.creator)
        {
            // SAFETY: this thread may call MPI. The handle is our own, and MPI keeps it for any request that was given up.
            unsafe { MPI_Comm_free(&mut self.handle) };
        }
    }
}
