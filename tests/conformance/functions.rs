//! Users' own functions of each element, and scalars on the device.

use crate::common::*;
use crate::numbers::{check, lengths};
use anydevice::{Apply, DeviceScalars, Float, Functions, Module, Reduced};
use proptest::prelude::any;
use std::ops::{Add, Mul};
use std::sync::LazyLock;

static MODULE: LazyLock<Module> = LazyLock::new(|| {
    let names = ["sim::step<float>", "sim::step<double>", "place", "mark", "widen"];
    let program = Program::new("functions.hip", include_str!("functions.hip"));
    try_load(&names.into_iter().fold(program, Program::function)).unwrap()
});

type Step<T> = (Out<T>, In<T>, In<u8>, T, Reduced<T>, Reduced<T>, Reduced<f64>, Reduced<u64>);

fn check_step<T>(name: &str, from: fn(f64) -> T)
where
    T: Float + Into<f64> + Add<Output = T> + Mul<Output = T> + PartialEq + std::fmt::Debug,
{
    let ([stream], step) = (streams(), MODULE.function::<Step<T>>(name).unwrap());
    check(12, (lengths(), 0..3usize, any::<u64>()), |(len, offset, seed)| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let [xs, ys] =
            [(); 2].map(|()| Vec::from_iter((0..len + 4).map(|_| from(rng.f64() - 0.4))));
        let (flags, factor) = (Vec::from_iter((0..len).map(|_| rng.u8(..2))), from(0.3));
        let (own, mut wanted) = (offset..offset + len, ys.clone());
        let chosen = || (0..len).filter(|&i| flags[i] == 1);
        chosen().for_each(|i| wanted[offset + i] = ys[offset + i] + factor * xs[i]);
        // The built-in sum is checked against plain Rust in its documented order.
        let terms: Vec<_> = xs.iter().zip(&wanted[own.clone()]).map(|(&x, &y)| x * y).collect();
        let mut sum = stream.upload(&[from(5.0)])?;
        stream.sum(&stream.upload(&terms)?, Combine(&mut sum))?;
        let least = wanted[own.clone()].iter().fold(f64::INFINITY, |least, &y| least.min(y.into()));
        let greatest = xs[..len].iter().fold(f64::NEG_INFINITY, |most, &x| most.max(x.into()));

        let (x, flags, on_device) =
            (stream.upload(&xs[..len])?, stream.upload(&flags)?, stream.upload(&[factor])?);
        for mode in MODES {
            let (mut y, mut a, mut b) =
                (stream.upload(&ys)?, stream.upload(&[from(5.0)])?, stream.alloc(1)?);
            let (mut c, mut d) = (stream.alloc(1)?, stream.upload(&[9])?);
            mode.run(&stream, |s| {
                let (y, a) = (y.slice_mut(own.clone())?, Combine(&mut a));
                match mode {
                    Mode::Direct => {
                        s.apply(&step, (y, &x, &flags, factor, a, &mut b, &mut c, &mut d))
                    }
                    _ => s.apply(&step, (y, &x, &flags, &on_device, a, &mut b, &mut c, &mut d)),
                }
            })?;
            assert!(stream.download(&y)? == wanted, "{mode:?}");
            assert_eq!(bytes(&stream.download(&a)?), bytes(&stream.download(&sum)?));
            assert_eq!(
                (stream.download(&b)?[0].into(), stream.download(&c)?[0]),
                (least, greatest)
            );
            assert_eq!(stream.download(&d)?[0], chosen().sum::<usize>() as u64);
        }
        Ok(())
    });
}

#[test]
#[serial]
fn one_pass_updates_arrays_and_reduces_with_the_built_in_bits() {
    check_step("sim::step<float>", |value| value as f32);
    check_step("sim::step< double >", |value| value);
}

#[test]
#[serial]
fn a_function_without_results_takes_structs_and_bytes_at_any_alignment() -> Test {
    let place = MODULE.function::<(Out<[f32; 3]>, In<i16>, i8)>("place")?;
    let ([stream], mark) = (streams(), MODULE.function::<(Out<u8>,)>("mark")?);
    for (len, offset) in [(0, 0), (1, 1), (300, 0), (4096, 0), (9001, 0), (9001, 3)] {
        let (own, all) = (offset..offset + len, offset + len + 20);
        let (mut particles, mut marks) =
            (stream.upload(&vec![[7.0; 3]; all])?, stream.upload(&vec![1; all])?);
        let shifts = stream.upload(&vec![5; len])?;
        stream.replay(&device().schedule(|stream| {
            stream.apply(&place, (particles.slice_mut(own.clone())?, &shifts, -2))?;
            stream.apply(&mark, (marks.slice_mut(own.clone())?,))
        })?)?;
        let index = |i: usize| own.contains(&i).then(|| i - offset);
        let moved = (0..all).map(|i| [7.0, index(i).map_or(7.0, |i| 5.0 - 2.0 * i as f32), 7.0]);
        assert!(stream.download(&particles)?.into_iter().eq(moved), "{len} at {offset}");
        let marked = (0..all).map(|i| (1 + index(i).unwrap_or(0)) as u8);
        assert!(stream.download(&marks)?.into_iter().eq(marked), "{len} at {offset}");
    }
    Ok(())
}

#[test]
#[serial]
fn a_wrong_signature_or_argument_is_refused() -> Test {
    let takes = "takes (Out<1-byte integer>), but";
    assert_fails(MODULE.function::<(In<u8>,)>("mark"), InvalidInput, &[takes, "(In<1-byte"]);
    assert_fails(MODULE.function::<(Out<u32>,)>("mark"), InvalidInput, &[takes]);
    assert_fails(MODULE.function::<(Out<u8>, u64)>("mark"), InvalidInput, &[takes]);
    assert_fails(
        MODULE.function::<(In<[f32; 4]>, Reduced<u32>)>("widen"),
        InvalidInput,
        &["float"],
    );
    assert_fails(
        MODULE.function::<(Out<u8>,)>("step"),
        InvalidInput,
        &["no function", "\"place\""],
    );

    let ([stream], place) = (streams(), MODULE.function::<(Out<[f32; 3]>, In<i16>, i8)>("place")?);
    let (mut particles, shifts, steps) =
        (stream.alloc(3)?, stream.alloc(3)?, stream.alloc::<i8>(2)?);
    let short = stream.apply(&place, (&mut particles, shifts.slice(1..)?, 1));
    assert_fails(short, InvalidInput, &["argument 2 has 2 elements, and needs 3"]);
    let long = stream.apply(&place, (&mut particles, &shifts, &steps));
    assert_fails(long, InvalidInput, &["argument 3 has 2 elements, and needs 1"]);

    let widen = MODULE.function::<(In<[f32; 4]>, Reduced<f32>)>("widen")?;
    let (x, mut sum) = (stream.upload(&[f32::NAN; 5])?, stream.alloc(1)?);
    let askew = stream.apply(&widen, (x.slice(1..)?.cast()?, &mut sum));
    assert_fails(askew, InvalidInput, &["multiple of 16"]);
    stream.apply(&widen, (x.slice(..4)?.cast()?, &mut sum))?;
    assert_eq!(stream.download(&sum)?[0].to_bits(), f32::NAN.to_bits());
    Ok(())
}

#[test]
#[serial]
fn a_function_that_cannot_be_applied_does_not_load() {
    for (source, name, kind, cause) in [
        ("__device__ void f(double* x) {}", "f", Compile, "not a pointer"),
        ("__device__ void f(double x) {}", "f", Compile, "needs an array"),
        ("__device__ double f(double& x) { return x; }", "f", Compile, "returns void"),
        ("__device__ void f(double& x) {}", "g", Compile, "the function name g"),
        ("__device__ void f(double& x) {}", "f; int x", InvalidInput, "neither an identifier"),
    ] {
        assert_fails(try_load(&Program::new("f.hip", source).function(name)), kind, &[cause]);
    }
}

#[test]
#[serial]
fn a_scalar_on_the_device_is_read_at_each_replay_and_set_without_blocking() -> Test {
    let ([stream], mut scalar) = (streams(), device().alloc::<f32>(1)?);
    let (mut x, mut y, mut z) = (stream.alloc(1001)?, stream.alloc(1001)?, stream.alloc(8)?);
    let mut table = stream.table_mut([&mut z], [(0, 1..3), (0, 5..7)])?;
    let graph = device().schedule(|stream| {
        stream.fill_with(&mut x, &scalar)?;
        stream.scale_with(&mut x, &scalar)?;
        stream.axpy_with(&scalar, &x, &mut y)?;
        stream.batch_fill_with(&mut table, &scalar)
    })?;
    let gate = gate(&stream)?;
    for value in [2.0, 3.0] {
        stream.fill(&mut scalar, value).and(stream.replay(&graph))?;
    }
    drop(gate);
    assert_eq!(stream.download(&y)?, [8.0 + 27.0; 1001]);
    assert_eq!(stream.download(&z)?, [0.0, 3.0, 3.0, 0.0, 0.0, 3.0, 3.0, 0.0]);
    assert_fails(stream.scale_with(&mut x, &y), InvalidInput, &["the scalar has 1001"]);
    assert_fails(stream.batch_fill_with(&mut table, z.slice(2..3)?), InvalidInput, &["overlaps"]);
    Ok(())
}
