//! Collectives between three ranks of Open MPI, on whichever device the environment selects.

mod support;

use anydevice::ErrorKind::*;
use anydevice::mpi::topology::SimpleCommunicator;
use anydevice::mpi::traits::{Communicator as _, CommunicatorCollectives, Root};
use anydevice::prelude::*;
use anydevice::{
    Collectives, Communicator, CommunicatorId, CommunicatorOptions, ExactSum, Number, Operator,
    Pod, Result, Transport, Zeroable, bytemuck, mpi,
};
use serial_test::serial;
use std::fmt::Debug;
use std::time::{Duration, Instant};
use support::*;

const RANKS: usize = 3;
const TIMEOUT: Duration = Duration::from_secs(3);

/// One rank of a test.
struct Rank {
    world: SimpleCommunicator,
    own: usize,
    stream: Stream,
    transport: Transport,
}

impl Rank {
    fn communicator(&self, timeout: Duration) -> Result<Communicator> {
        self.world.barrier();
        let options = CommunicatorOptions::new().transport(self.transport).timeout(timeout);
        Communicator::from_mpi(self.stream.device(), &self.world, options)
    }

    fn expect<T: Pod + Debug + PartialEq>(
        &self,
        buffer: &Buffer<T>,
        wanted: impl IntoIterator<Item = T>,
    ) -> Test {
        assert!(self.stream.download(buffer)? == Vec::from_iter(wanted), "rank {}", self.own);
        Ok(())
    }
}

/// Runs `body`, which is all of the current test, on each rank. `survivors` have to get through it.
#[allow(clippy::print_stdout, reason = "the parent reads it")]
fn on_ranks(transport: Transport, survivors: usize, body: impl FnOnce(&Rank) -> Test) -> Test {
    if is_child() {
        let stream = device().stream()?;
        // A rank cannot finalise MPI once another has died.
        let universe = std::mem::ManuallyDrop::new(
            mpi::initialize_with_threading(mpi::Threading::Multiple).unwrap().0,
        );
        let world = universe.world();
        body(&Rank { own: world.rank() as usize, world, stream, transport })?;
        println!("this rank has passed");
        return Ok(());
    }
    let (test, mut command) = (this_test(), mpirun());
    command.args([
        "--enable-recovery",
        "--mca",
        "orte_allowed_exit_without_sync",
        "1",
        "-n",
        &RANKS.to_string(),
    ]);
    command.args(AS_OWN_NODE).arg(test.get_program()).args(test.get_args());
    let job = finish(command.envs(test.get_envs().map(|(name, value)| (name, value.unwrap()))));
    assert_eq!(
        job.stdout.matches("this rank has passed").count(),
        survivors,
        "{}\n{}",
        job.stdout,
        job.stderr
    );
    Ok(())
}

/// Checks each operator for the values that `of` gives for a rank and an index.
fn reductions<T: Number + Debug + PartialOrd>(
    (rank, all): (&Rank, &Communicator),
    (mode, share): (Mode, usize),
    (of, add): (impl Fn(usize, usize) -> T, impl Fn(T, T) -> T),
) -> Test {
    let (stream, len) = (&rank.stream, RANKS * share);
    let own = Vec::from_iter((0..len).map(|i| of(rank.own, i)));
    for operator in [Operator::Sum, Operator::Min, Operator::Max] {
        let combine = |a: T, b: T| match operator {
            Operator::Sum => add(a, b),
            _ => [a, b][usize::from((a < b) == (operator == Operator::Max))],
        };
        let wanted = |i| (0..RANKS).map(|other| of(other, i)).reduce(combine).unwrap();
        let (mut x, mut y, mut part) =
            (stream.upload(&own)?, stream.alloc(len)?, stream.alloc(share)?);
        mode.run(stream, |stream| {
            stream.all_reduce(all, operator, (&x, &mut y))?;
            stream.reduce_scatter(all, operator, &x, &mut part)?;
            stream.all_reduce(all, operator, &mut x)
        })?;
        rank.expect(&x, (0..len).map(wanted)).and(rank.expect(&y, (0..len).map(wanted)))?;
        rank.expect(&part, (rank.own * share..).take(share).map(wanted))?;
    }
    Ok(())
}

fn movements((rank, all): (&Rank, &Communicator), (mode, len): (Mode, usize)) -> Test {
    let (stream, of) =
        (&rank.stream, |other: usize| (0..len).map(move |i| [i as u8, other as u8, 7]));
    let [left, right] = [RANKS - 1, 1].map(|step| (rank.own + step) % RANKS);
    let (mut x, mut gathered) =
        (stream.upload(&Vec::from_iter(of(rank.own)))?, stream.alloc(RANKS * len)?);
    let (mut from_left, mut from_right) = (stream.device().alloc_pinned(len)?, stream.alloc(len)?);
    let mut from_itself = stream.alloc(len)?;
    mode.run(stream, |stream| {
        stream.all_gather(all, &x, &mut gathered)?;
        let (front, back) = from_left.slice_mut(..)?.split_at(len / 3)?;
        let sends = [
            (right, x.slice(..len / 3)?),
            (left, x.slice(..)?),
            (right, x.slice(len / 3..)?),
            (rank.own, x.slice(..)?),
        ];
        let receives = [
            (left, front),
            (left, back),
            (right, from_right.slice_mut(..)?),
            (rank.own, from_itself.slice_mut(..)?),
        ];
        // Another stream has to wait for this, since it reads what the broadcast writes.
        stream.fork()?.exchange(all, sends, receives)?;
        stream.broadcast(all, 1, &mut x)
    })?;
    rank.expect(&gathered, (0..RANKS).flat_map(of)).and(rank.expect(&x, of(1)))?;
    rank.expect(&from_left, of(left)).and(rank.expect(&from_right, of(right)))?;
    rank.expect(&from_itself, of(rank.own))
}

/// Merges exact sums in a scheduled step, which is replayed directly and inside another graph.
fn exact_sums((rank, all): (&Rank, &Communicator)) -> Test {
    let (stream, device) = (&rank.stream, rank.stream.device());
    let values = [[1e300, -0.1, f64::INFINITY], [0.1, -5e-324, 1.0], [-1e300, -1e-17, 2.0]];
    let (x, mut sums) = (stream.upload(&values[rank.own])?, stream.alloc::<ExactSum>(3)?);
    let (mut counts, mut whole) = (stream.upload(&[1u32])?, stream.alloc::<ExactSum>(3)?);
    let step = device.schedule(|stream| {
        (0..3).try_for_each(|i| stream.exact_sum(x.slice(i..=i)?, sums.slice_mut(i..=i)?))?;
        stream.all_reduce_exact(all, &mut sums)?;
        stream.all_reduce(all, Operator::Sum, &mut counts)
    })?;
    let twice = device.record(|stream| stream.replay(&step).and(stream.replay(&step)))?;
    stream.replay(&step).and(stream.replay(&twice))?;
    for i in 0..3 {
        stream.exact_sum(&stream.upload(&values.map(|row| row[i]))?, whole.slice_mut(i..=i)?)?;
    }
    let found = stream.download(&sums)?;
    assert_eq!(
        Vec::from_iter(found.iter().map(ExactSum::to_f64)),
        [0.1, -0.1 - 1e-17, f64::INFINITY]
    );
    rank.expect(&whole, found).and(rank.expect(&counts, [27]))
}

fn each_collective(rank: &Rank) -> Test {
    let all = match rank.transport {
        Transport::Vendor => {
            let mut id = if rank.own == 0 {
                CommunicatorId::new(rank.stream.device())?
            } else {
                Zeroable::zeroed()
            };
            rank.world.process_at_rank(0).broadcast_into(bytemuck::bytes_of_mut(&mut id));
            Communicator::new(
                rank.stream.device(),
                &id,
                rank.own,
                RANKS,
                CommunicatorOptions::new().timeout(10 * TIMEOUT),
            )?
        }
        _ => rank.communicator(10 * TIMEOUT)?,
    };
    assert_eq!((all.rank(), all.size(), all.transport()), (rank.own, RANKS, rank.transport));
    let (both, [direct, recorded]) = ((rank, &all), MODES);
    let mixed = |other: usize, i: usize| (other * 97 + i * i) as u64;
    reductions(
        both,
        (recorded, 70_001),
        (|other, i| (mixed(other, i) % 201) as f64 - 99.0, |a, b| a + b),
    )?;
    reductions(
        both,
        (direct, 5),
        (|other, i| (mixed(other, i) % 201) as f32 - 99.0, |a, b| a + b),
    )?;
    reductions(both, (direct, 99), (|other, i| mixed(other, i) as i8, i8::wrapping_add))?;
    reductions(both, (recorded, 9), (|other, i| mixed(other, i) << 56, u64::wrapping_add))?;
    reductions(both, (direct, 0), (|_, _| 0, i32::wrapping_add))?;
    [(direct, 1000), (recorded, 100_003), (recorded, 0)]
        .into_iter()
        .try_for_each(|case| movements(both, case))?;
    exact_sums(both)?;

    let (stream, mut x) = (&rank.stream, rank.stream.alloc::<u32>(4)?);
    assert_fails(stream.broadcast(&all, RANKS, &mut x), InvalidInput, &["no rank 3 among 3"]);
    assert_fails(stream.all_gather(&all, &stream.alloc(1)?, &mut x), InvalidInput, &["needs 3"]);
    assert_fails(
        stream.exchange(&all, [(rank.own, x.slice(..)?)], []),
        InvalidInput,
        &["to itself"],
    );

    // Rank 0 frees memory while its collective waits for the others, who wait for rank 0.
    if rank.own == 0 {
        stream.all_reduce(&all, Operator::Sum, &mut x)?;
        drop(stream.device().alloc::<u8>(1 << 20)?);
        stream.device().trim()?;
    }
    rank.world.barrier();
    (rank.own > 0).then(|| stream.all_reduce(&all, Operator::Sum, &mut x)).transpose()?;
    drop(all);
    stream.device().synchronize()?;
    rank.world.barrier();
    Ok(())
}

/// Expects `call`, or the wait for it, to fail in time, and the device to work again afterwards.
fn expect_failure(
    rank: &Rank,
    all: Communicator,
    call: impl Fn(&Stream, &Communicator) -> Result<()>,
) -> Test {
    let (stream, start) = (&rank.stream, Instant::now());
    let graph = stream.device().record(|stream| call(stream, &all));
    let outcome = graph.as_ref().map_err(Clone::clone).and_then(|graph| stream.replay(graph));
    assert_fails(outcome.and_then(|()| stream.synchronize()), Communication, &["drop it"]);
    assert!(start.elapsed() < 10 * TIMEOUT);
    assert_fails(
        call(stream, &all).and(stream.download(&stream.alloc::<u8>(1)?)),
        Communication,
        &[],
    );
    drop(all);
    graph.iter().for_each(|graph| assert_fails(stream.replay(graph), Communication, &[]));
    drop(graph);
    stream.device().synchronize()?;
    rank.expect(&stream.upload(&[5])?, [5])
}

fn failures(rank: &Rank) -> Test {
    let (own, stream) = (rank.own, &rank.stream);
    let reduce = |len: usize, operator| {
        move |stream: &Stream, all: &Communicator| {
            stream.all_reduce(all, operator, &mut stream.alloc::<f64>(len)?)
        }
    };
    // The first communicator takes longer to make, since it loads the library.
    drop(rank.communicator(10 * TIMEOUT)?);
    expect_failure(rank, rank.communicator(TIMEOUT)?, reduce(8 + own / 2, Operator::Sum))?;
    expect_failure(
        rank,
        rank.communicator(TIMEOUT)?,
        reduce(8, [Operator::Sum, Operator::Max][own % 2]),
    )?;
    expect_failure(rank, rank.communicator(TIMEOUT)?, |stream, all| {
        let (x, mut y) = (stream.alloc::<u64>(2 + own)?, stream.alloc(2 + own)?);
        stream.exchange(
            all,
            [((own + 1) % RANKS, x.slice(..)?)],
            [((own + RANKS - 1) % RANKS, y.slice_mut(..)?)],
        )
    })?;
    // Each rank sends one message more than its neighbour receives.
    expect_failure(rank, rank.communicator(TIMEOUT)?, |stream, all| {
        let (x, mut y) = (stream.alloc::<u64>(1)?, stream.alloc(1)?);
        stream.exchange(
            all,
            [((own + 1) % RANKS, x.slice(..)?); 2],
            [((own + RANKS - 1) % RANKS, y.slice_mut(..)?)],
        )
    })?;

    let all = rank.communicator(TIMEOUT)?;
    reduce(8, Operator::Sum)(stream, &all).and(stream.synchronize())?;
    rank.world.barrier();
    if own == 1 {
        // SAFETY: this only ends the process.
        unsafe { libc::raise(libc::SIGKILL) };
    }
    expect_failure(rank, all, reduce(8, Operator::Sum))
}

#[test]
#[serial]
fn each_collective_gives_plain_rusts_answer_over_mpi() -> Test {
    on_ranks(Transport::Mpi, RANKS, each_collective)
}

#[test]
#[serial]
#[ignore = "needs an NVIDIA GPU and NCCL"]
fn each_collective_gives_plain_rusts_answer_over_nvidias_library() -> Test {
    on_ranks(Transport::Vendor, RANKS, each_collective)
}

#[test]
#[serial]
fn calls_that_differ_and_a_killed_rank_are_errors_over_mpi() -> Test {
    on_ranks(Transport::Mpi, RANKS - 1, failures)
}

#[test]
#[serial]
#[ignore = "needs an NVIDIA GPU and NCCL"]
fn calls_that_differ_and_a_killed_rank_are_errors_over_nvidias_library() -> Test {
    on_ranks(Transport::Vendor, RANKS - 1, failures)
}

#[test]
#[serial]
fn a_loop_that_never_synchronises_is_held_back_by_the_slowest_rank() -> Test {
    on_ranks(Transport::Mpi, RANKS, |rank| {
        let stream = host(32).stream()?;
        let all = Communicator::from_mpi(stream.device(), &rank.world, CommunicatorOptions::new())?;
        let mut x = stream.alloc::<u32>(1)?;
        std::thread::sleep(Duration::from_millis(if rank.own == 0 { 500 } else { 0 }));
        stream.broadcast(&all, 0, &mut x)?;
        let first = stream.event()?;
        (0..1100).try_for_each(|_| stream.broadcast(&all, 0, &mut x))?;
        assert!(first.is_done()?);
        Ok(stream.synchronize()?)
    })
}

#[test]
#[serial]
fn the_ranks_agree_on_a_transport_or_all_get_an_error() -> Test {
    on_ranks(Transport::Any, RANKS, |rank| {
        // One rank is on the host, so the vendor's library cannot serve.
        let device = if rank.own == 1 { host(32) } else { device() };
        let make = |transport| {
            Communicator::from_mpi(
                &device,
                &rank.world,
                CommunicatorOptions::new().transport(transport),
            )
        };
        assert_eq!(make(Transport::Any)?.transport(), Transport::Mpi);
        assert_fails(make(Transport::Vendor), Unavailable, &[]);
        assert_fails(
            make([Transport::Any, Transport::Mpi][rank.own / 2]),
            InvalidInput,
            &["different transports"],
        );
        rank.world.barrier();
        Ok(())
    })
}
