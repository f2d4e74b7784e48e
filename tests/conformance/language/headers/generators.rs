//! The device side of cuRAND and hipRAND.

use crate::common::*;
use anydevice::Module;
use std::str::FromStr;
use std::sync::LazyLock;

const SEQUENCES: [&str; 3] = [
    "sequence<curandState>",
    "sequence<curandStatePhilox4_32_10_t>",
    "sequence<curandStateMRG32k3a_t>",
];

static GENERATORS: LazyLock<Module> = LazyLock::new(|| {
    let program = Program::new("generators.hip", include_str!("generators.hip"));
    try_load(&SEQUENCES.into_iter().chain(["seed", "count"]).fold(program, Program::kernel))
        .unwrap()
});

/// The numbers in one column of each line of the known answers.
fn known<T: FromStr<Err: std::fmt::Debug>>(column: usize) -> Vec<Vec<T>> {
    let lines = include_str!("generators.txt").lines().filter(|line| !line.starts_with('#'));
    let columns = lines.map(|line| line.split('|').nth(column).unwrap().split_whitespace());
    columns.map(|numbers| numbers.map(|number| number.parse().unwrap()).collect()).collect()
}

#[test]
#[serial]
fn the_generators_give_the_numbers_of_curand() -> Test {
    let ([stream], exacts, nears) = (streams(), known::<f64>(1), known::<f64>(2));
    for (line, start) in known::<u64>(0).iter().enumerate() {
        let kernel = GENERATORS.kernel::<(In<u64>, Out<f64>, Out<f64>)>(SEQUENCES[line % 3])?;
        let (start, mut exact, mut near) =
            (stream.upload(start)?, stream.alloc(7)?, stream.alloc(14)?);
        // SAFETY: the one thread reads three numbers, and writes at most 7 and 14.
        unsafe { stream.launch(&kernel, Launch::new([1], [1]), (&start, &mut exact, &mut near)) }?;
        assert_eq!(stream.download(&exact)?[..exacts[line].len()], exacts[line], "line {line}");
        let (found, wanted) = (stream.download(&near)?, &nears[line]);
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
