//! A communicator in one process. `tests/ranks.rs` has several ranks.

use crate::common::*;
use crate::stand_ins::{has_stand_in_gpu, load_stand_in};
use anydevice::{
    Collectives, Communicator, CommunicatorId, CommunicatorOptions, ExactSum, Operator, Transport,
    Zeroable,
};
use std::time::Duration;

fn join(size: usize, timeout: Duration) -> anyhow::Result<Communicator> {
    if has_stand_in_gpu() {
        static LOADED: std::sync::Once = std::sync::Once::new();
        LOADED.call_once(|| load_stand_in("librccl.so.1", include_str!("rccl.c")).unwrap());
    }
    let (id, options) =
        (CommunicatorId::new(&device())?, CommunicatorOptions::new().timeout(timeout));
    Ok(Communicator::new(&device(), &id, 0, size, options)?)
}

#[test]
#[serial]
#[ignore = "needs a GPU with NCCL or RCCL, or AMD's runtime over the stand-in"]
fn a_single_rank_gets_its_own_data_through_the_vendors_library() -> Test {
    in_child(|| {
        let ([stream], alone) = (streams(), join(1, Duration::from_secs(60))?);
        assert_eq!(alone.transport(), Transport::Vendor);
        for mode in [Mode::Recorded, Mode::Direct] {
            let (x, mut y, mut z) =
                (stream.upload(&[1.5, -2.0])?, stream.alloc(2)?, stream.alloc(2)?);
            let (mut sum, mut merged) = (stream.alloc::<ExactSum>(1)?, stream.alloc(1)?);
            mode.run(&stream, |stream| {
                stream.all_reduce(&alone, Operator::Max, (&x, &mut y))?;
                stream.reduce_scatter(&alone, Operator::Sum, &y, &mut z)?;
                stream.scale(&mut z, 2.0).and(stream.broadcast(&alone, 0, &mut z))?;
                stream.all_gather(&alone, &z, &mut y).and(stream.scale(&mut y, 2.0))?;
                stream.exchange(&alone, [(0, y.slice(..)?)], [(0, z.slice_mut(..)?)])?;
                stream
                    .exact_sum(&z, &mut sum)
                    .and(stream.all_reduce_exact(&alone, (&sum, &mut merged)))
            })?;
            assert_eq!(
                (stream.download(&z)?, stream.download(&merged)?[0].to_f64()),
                (vec![6.0, -8.0], -2.0)
            );
        }
        drop(alone);
        Ok(device().synchronize()?)
    })
}

#[test]
#[serial]
#[ignore = "needs AMD's runtime over the stand-in"]
fn over_the_stand_in_a_rank_that_never_comes_is_an_error_in_time() -> Test {
    without_hanging(|| {
        let ([stream], timeout) = (streams(), Duration::from_millis(200));
        let unjoined = join(3, timeout).unwrap_err().downcast::<anydevice::Error>()?;
        assert_fails(Err::<(), _>(unjoined), Communication, &["timeout of 200ms"]);
        let (pair, mut x) = (join(2, timeout)?, stream.upload(&[1])?);
        stream.all_reduce(&pair, Operator::Sum, &mut x)?;
        // The user has to hear of the failure even if the communicator is gone by then.
        drop(pair);
        assert_fails(stream.download(&x), Communication, &["timeout of 200ms"]);
        assert_eq!(stream.download(&x)?, [1]);
        Ok(())
    })
}

#[test]
#[serial]
fn the_host_has_no_id_and_bad_numbers_are_refused() {
    let (device, id, options) = (host(32), CommunicatorId::zeroed(), CommunicatorOptions::new());
    assert_fails(CommunicatorId::new(&device), Unavailable, &["from MPI"]);
    assert_fails(Communicator::new(&device, &id, 0, 1, options), Unavailable, &["from MPI"]);
    assert_fails(
        Communicator::new(&device, &id, 2, 2, options),
        InvalidInput,
        &["no rank 2 among 2"],
    );
    assert_fails(
        Communicator::new(&device, &id, 0, 1, options.timeout(Duration::ZERO)),
        InvalidInput,
        &["timeout"],
    );
}
