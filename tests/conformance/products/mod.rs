//! Batches of matrix products.

mod case;
mod vendor;

use crate::common::*;
use crate::numbers::{Real, cases, for_each_type, is_checked};
use anydevice::{Engine, Multiply, Product, Strided};
use case::{Case, Data, Form};

#[test]
#[serial]
fn general_products_match_plain_rust() {
    fn all<T: Real>() {
        let mut rng = fastrand::Rng::with_seed(size_of::<T>() as u64);
        for _ in 0..cases(80) {
            let mut sizes =
                [(); 3].map(|()| [0, 1, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 20][rng.usize(..13)]);
            sizes[rng.usize(..3)] += [0, 0, 16, 125][rng.usize(..4)];
            assert_eq!(
                Case::new(sizes, Engine::General, rng.u64(..)).check::<T>(),
                Engine::General
            );
        }
    }
    for_each_type!(all: f32, f64);
}

#[test]
#[serial]
fn specialised_products_match_plain_rust_in_small_and_large_batches() {
    fn shape<T: Real>(sizes @ [m, n, _]: [usize; 3], has_warps: bool) {
        let first = Case::new(sizes, Engine::Specialised, sizes.iter().sum::<usize>() as u64);
        // So many entries get the kernel for large batches.
        let threads = if device().info().platform() == Platform::Host { 33_000 } else { 232_000 };
        let many = threads / if has_warps { 2 * m.div_ceil(8) * n } else { m * n } + 1;
        for seed in 0..if is_checked() { 3 } else { 8 } {
            let other = Case::new(sizes, Engine::Specialised, seed);
            let mut case = Case { is_transposed: first.is_transposed, gaps: first.gaps, ..other };
            case.factors[0] += 0.5;
            if seed < 2 {
                (case.count, case.forms) =
                    (many, [[Form::One, Form::Table][seed as usize], Form::Table, Form::Table]);
            }
            assert!(case.check::<T>() == Engine::Specialised || case.count == 0, "{case:?}");
        }
    }
    let has_warps = device().info().platform() == Platform::Nvidia;
    shape::<f64>([21, 9, 6], has_warps);
    shape::<f32>([5, 3, 17], false);
    // Each shape has to be compiled, and these differ only in how they use the tensor cores.
    let others =
        [[4, 4, 4], [8, 17, 1], [84, 9, 84], [100, 5, 30], [9, 8, 131], [150, 33, 7], [3, 300, 9]];
    others.into_iter().filter(|_| has_warps).for_each(|sizes| shape::<f64>(sizes, true));
}

#[test]
#[serial]
fn a_chain_that_ends_as_minus_zero_keeps_its_sign() -> Test {
    let [stream] = streams();
    let (a, b) = (stream.upload(&[-1e-200; 64 * 5])?, stream.upload(&[1e-200; 5])?);
    let mut c = stream.upload(&[f64::NAN; 64])?;
    stream.multiply(Product::new(64, 1, 5).engine(Engine::General), 1.0, &a, &b, 0.0, &mut c)?;
    assert_eq!(bytes(&stream.download(&c)?), bytes(&[-0.0f64; 64]));
    Ok(())
}

#[test]
#[serial]
fn a_large_product_that_asks_for_our_own_engine_has_the_same_bits() {
    let case = Case::new([131, 129, if is_checked() { 3 } else { 130 }], Engine::Own, 1);
    let case =
        Case { count: 1, forms: [Form::One; 3], factors: [1.0, 0.5], data: Data::Rough, ..case };
    assert_ne!(case.check::<f64>(), Engine::Vendor);
}

#[test]
#[serial]
fn the_kernels_of_a_program_of_products_are_used_from_then_on() -> Test {
    let ([stream], case) = (streams(), Case::new([2, 3, 11], Engine::Own, 3));
    let case = Case { count: 2, forms: [Form::Strided; 3], factors: [1.0, 0.0], ..case };
    let program = Program::products(&[], &[case.product(), case.product()]);
    stream.load_products(&program)?;
    assert_eq!(case.check::<f64>(), Engine::Specialised);
    for other in
        [program.define("fma", "plus"), crate::support::program("k.hip", "__global__ void k() {}")]
    {
        assert_fails(stream.load_products(&other), InvalidInput, &["Program::products"]);
    }
    Ok(())
}

#[test]
#[serial]
fn operands_that_do_not_fit_are_refused() -> Test {
    let ([stream], product) = (streams(), Product::new(2, 2, 2));
    let (x, mut y) = (stream.upload(&[1.0; 12])?, stream.upload(&[7.0; 12])?);
    let (one, all) = (x.slice(..4)?, Strided::new(&x, 3, 4));
    let (short, over_y) = (
        stream.table([&x], [(0, 0..4), (0, 0..0), (0, 5..8)])?,
        stream.strided_table(&y, 3, 4, 4)?,
    );
    let mut to = stream.strided_table_mut(&mut y, 3, 4, 4)?;
    let refused = |result, words: &str| assert_fails(result, InvalidInput, &[words]);
    refused(
        stream.multiply(product, 1.0, &short, all, 0.0, &mut to),
        "entry 2 of A has 3 elements",
    );
    refused(stream.multiply(product, 1.0, one, &over_y, 0.0, &mut to), "overlap");
    refused(
        stream.multiply(product, 1.0, one, all, 0.0, y.slice_mut(..4)?),
        "B has 3 entries, and C has 1",
    );
    refused(stream.multiply(product, 1.0, &x, all, 0.0, &mut to), "give a batch as Strided");
    refused(stream.multiply(product, 1.0, x.slice(..3)?, all, 0.0, &mut to), "A has 3 elements");
    refused(stream.multiply(product, 1.0, one, Strided::new(&x, 3, 5), 0.0, &mut to), "too few");
    refused(
        stream.multiply(product, 1.0, one, Strided::new(&x, 3, usize::MAX), 0.0, &mut to),
        "overflows",
    );
    refused(
        stream.multiply(product, 1.0, one, all, 0.0, Strided::new(&mut y, 3, 3)),
        "overlaps itself",
    );
    refused(
        stream.multiply(product, 1.0, &over_y, all, 0.0, Strided::new(&mut y, 3, 4)),
        "overlaps",
    );
    refused(
        stream.multiply(product.leading_dimensions(2, 1, 2), 1.0, one, all, 0.0, &mut to),
        "dimension of B is 1",
    );
    let through_vendor =
        stream.multiply(product.engine(Engine::Vendor), 1.0, one, all, 0.0, &mut to);
    assert_fails(through_vendor, Unavailable, &["no table"]);
    assert_eq!(stream.download(&y)?, [7.0; 12]);
    Ok(())
}
