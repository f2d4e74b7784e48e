//! The device side of cuRAND and hipRAND.

use crate::common::*;
use anydevice::Module;
use std::str::FromStr;
use std::sync::LazyLock;

static GENERATORS: LazyLock<Module> =
    LazyLock::new(|| try_load(&program("generators.hip", include_str!("generators.hip"))).unwrap());

/// The numbers in one column of each line of the known answers.
fn known<T: FromStr<Err: std::fmt::Debug>>(column: usize) -> Vec<Vec<T>> {
    let lines = include_str!("generators.txt").lines().filter(|line| !line.starts_with('#'));
    let columns = lines.map(|line| line.split('|').nth(column).unwrap().split_whitespace());
    columns.map(|numbers| numbers.map(|number| number.parse().unwrap()).collect()).collect()
}

#[test]
#[serial]
fn the_generators_give_the_numbers_of_curand() -> Test {
    let kernel = GENERATORS.kernel::<(In<u64>, Out<f64>, Out<f64>)>("sequences")?;
    let ([stream], lines) = (streams(), known::<u64>(0).len());
    let starts = stream.upload(&known(0).concat())?;
    let (mut exact, mut near) = (stream.alloc(7 * lines)?, stream.alloc(14 * lines)?);
    // SAFETY: each thread reads three numbers, and writes at most 7 and 14.
    unsafe { stream.launch(&kernel, Launch::new([1], [lines]), (&starts, &mut exact, &mut near)) }?;
    for (line, (found, wanted)) in
        stream.download(&exact)?.chunks(7).zip(known::<f64>(1)).enumerate()
    {
        assert_eq!(found[..wanted.len()], wanted, "line {line}");
    }
    for (found, wanted) in stream.download(&near)?.chunks(14).zip(known::<f64>(2)) {
        // Floats and doubles take turns.
        let is_near =
            |(at, wanted): (usize, &f64)| (found[at] - wanted).abs() <= [2e-5, 1e-12][at % 2];
        assert!(wanted.iter().enumerate().all(is_near), "{found:?}, not {wanted:?}");
    }
    Ok(())
}

#[test]
#[serial]
fn poisson_variates_of_a_middling_mean_have_their_distribution() -> Test {
    let seed = GENERATORS.kernel::<(Out<[u64; 6]>,)>("seed")?;
    let count = GENERATORS.kernel::<(Out<[u64; 6]>, Out<u32>, f64)>("count")?;
    let ([stream], launch, mean) = (streams(), Launch::new([1], [64]), 100.5);
    let (mut states, mut counts) = (stream.alloc(64)?, stream.alloc(64_000)?);
    // SAFETY: each thread has one state of 48 bytes, and writes 1,000 counts.
    unsafe {
        stream.launch(&seed, launch, (&mut states,))?;
        stream.launch(&count, launch, (&mut states, &mut counts, mean))?;
    }
    let counts = stream.download(&counts)?;
    let (mut expected, mut chi_square) = (64_000.0 * f64::exp(-mean), 0.0);
    for value in 1..130 {
        expected *= mean / f64::from(value);
        if value >= 70 {
            let found = counts.iter().filter(|&&count| count == value).count() as f64;
            chi_square += (found - expected).powi(2) / expected;
        }
    }
    // With 60 degrees of freedom, one sample in a thousand exceeds this.
    assert!(chi_square < 100.0, "{chi_square}");
    Ok(())
}
