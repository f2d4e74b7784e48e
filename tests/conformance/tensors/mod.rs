//! Permutations, reductions along axes and contractions.

mod laid;

use crate::common::*;
use crate::numbers::{Key, OPERATORS, Real, cases, expect_bits, for_each_type, is_checked};
use anydevice::{Contraction, Engine, Operator, Pod, Tensor, TensorMut, Tensors};
use fastrand::Rng;
use laid::{Laid, for_each, lengths};

/// Checks `property` for seeded cases, each with its mode and the lengths of up to 8 indices.
#[track_caller]
fn shapes(count: u32, most: usize, property: impl Fn(&Stream, &mut Rng, Mode, &[usize]) -> Test) {
    let (name, [stream]) = (std::any::type_name_of_val(&property), streams());
    for case in 0..cases(count) {
        let mut rng = Rng::with_seed(
            name.bytes().fold(case.into(), |seed, byte| seed.wrapping_mul(31) ^ u64::from(byte)),
        );
        let rank = [2, 3, 4, 5, 3, 1, 8, 2, 0, 4][case as usize % 10];
        let lens = lengths(&mut rng, rank, if is_checked() { most / 8 } else { most });
        if let Err(error) = property(&stream, &mut rng, MODES[case as usize / 3 % 2], &lens) {
            panic!("{name}, case {case}, lengths {lens:?}: {error:#}");
        }
    }
}

#[test]
#[serial]
fn permutations_match_plain_rust() {
    fn all<T: Pod>() {
        let random = |rng: &mut Rng, len| {
            let mut values = vec![T::zeroed(); len];
            rng.fill(bytemuck::cast_slice_mut(&mut values));
            values
        };
        shapes(20, 40_000, |stream, rng, mode, lens| {
            let all = Vec::from_iter(0..lens.len());
            let x = Laid::new((stream, rng), (lens, all.clone()), true, random)?;
            let mut y = Laid::new((stream, rng), (lens, all.clone()), false, random)?;
            let (expression, mut wanted) =
                (format!("{}->{}", x.letters(), y.letters()), y.values.clone());
            for_each(lens, &all, &mut [0; 8], &mut |at| {
                wanted[y.place(at)] = x.values[x.place(at)]
            });
            mode.run(stream, |stream| stream.permute(&expression, &x.read()?, &mut y.written()?))?;
            expect_bits(stream, &y.buffer, &wanted)
        });
    }
    for_each_type!(all: u8, f32, f64, [f32; 3]);
}

#[test]
#[serial]
fn a_block_permutes_several_tiles_of_a_large_tensor() -> Test {
    let ([stream], [rows, columns]) =
        (streams(), if is_checked() { [99, 70] } else { [4111, 1083] });
    let x = stream.upload(&Vec::from_iter(0..(rows * columns) as u32))?;
    let mut y = stream.alloc(x.len())?;
    let to = &mut TensorMut::column_major(&mut y, &[rows, columns])?;
    stream.permute("ij->ij", &Tensor::row_major(&x, &[rows, columns])?, to)?;
    expect_bits(
        &stream,
        &y,
        &Vec::from_iter((0..x.len()).map(|i| (i % rows * columns + i / rows) as u32)),
    )
}

/// The documented order: the last of `indices` is reduced first, with neighbours in pairs.
fn reduced<T: Key>(
    operator: Operator,
    x: &Laid<T>,
    (lens, indices): (&[usize], &[usize]),
    at: &mut [usize],
) -> T {
    let [last, earlier @ ..] = indices else { return x.values[x.place(at)] };
    let mut row = Vec::new();
    for_each(lens, &[*last], at, &mut |at| row.push(reduced(operator, x, (lens, earlier), at)));
    while row.len() > 1 {
        let pair =
            |pair: &[T]| pair.get(1).map_or(pair[0], |&next| pair[0].combine(operator, next));
        row = row.chunks(2).map(pair).collect();
    }
    row.first().copied().unwrap_or(T::nothing(operator))
}

fn reductions<T: Key>(count: u32, values: impl Fn(&mut Rng, usize) -> Vec<T> + Copy) {
    shapes(count, 60_000, |stream, rng, mode, lens| {
        let (all, operator) = (
            Vec::from_iter(0..lens.len()),
            [Operator::Sum, OPERATORS[rng.usize(..3)]][rng.usize(..2)],
        );
        let kept = Vec::from_iter(all.iter().copied().filter(|_| rng.bool()));
        let x = Laid::new((stream, rng), (lens, all), true, values)?;
        let mut y = Laid::new((stream, rng), (lens, kept.clone()), false, values)?;
        let mut others =
            Vec::from_iter(x.indices.iter().rev().copied().filter(|index| !kept.contains(index)));
        others.sort_by_key(|&index| lens[index]);
        let (expression, mut wanted) =
            (format!("{} -> {}", x.letters(), y.letters()), y.values.clone());
        for_each(lens, &kept, &mut [0; 8], &mut |at| {
            let result = reduced(operator, &x, (lens, &others), at);
            wanted[y.place(at)] = result.as_nan().unwrap_or(result);
        });
        mode.run(stream, |stream| {
            stream.reduce_axes(operator, &expression, &x.read()?, &mut y.written()?)
        })?;
        expect_bits(stream, &y.buffer, &wanted)
    });
}

#[test]
#[serial]
fn reductions_along_axes_match_plain_rust() {
    fn floats<T: Real>() {
        reductions(40, |rng, len| {
            let (mut values, special) = (T::rough(rng, len), T::special());
            values[rng.usize(..len)] = special[rng.usize(..special.len())];
            values
        });
    }
    fn integers<T: Key>() {
        reductions(12, |rng, len| T::many(rng.u64(..), len));
    }
    for_each_type!(floats: f32, f64);
    for_each_type!(integers: i8, u32, i64);
}

#[test]
#[serial]
fn contractions_match_plain_rust() {
    fn all<T: Real>() {
        shapes(60, 20_000, |stream, rng, mode, lens| {
            // Each index is missing from A, from B, from C or from none.
            let missing = Vec::from_iter(lens.iter().map(|_| rng.usize(..4)));
            let with = |keeps: &dyn Fn(usize) -> bool| {
                Vec::from_iter((0..lens.len()).filter(|&index| keeps(missing[index])))
            };
            let mut tensor = |own| {
                Laid::new((stream, rng), (lens, with(&|from| from != own)), own < 2, T::rough)
            };
            let (a, b, mut c) = (tensor(0)?, tensor(1)?, tensor(2)?);
            let factors @ [alpha, beta] =
                [[1.0, 0.0], [-0.3, 1.0], [2.0, 0.7], [0.0, 0.5]][rng.usize(..7) % 4].map(T::of);
            let (summed, mut wanted) = (with(&|from| from == 2), c.values.clone());
            for_each(lens, &c.indices, &mut [0; 8], &mut |at| {
                let mut pairs = Vec::new();
                for_each(lens, &summed, at, &mut |at| {
                    pairs.push([a.values[a.place(at)], b.values[b.place(at)]])
                });
                wanted[c.place(at)] = T::product(factors, pairs.into_iter(), wanted[c.place(at)]);
            });
            let expression = format!("{},{}->{}", a.letters(), b.letters(), c.letters());
            let contraction = Contraction::new(&expression).engine(Engine::General);
            mode.run(stream, |stream| {
                stream
                    .contract(contraction, alpha, &a.read()?, &b.read()?, beta, &mut c.written()?)
                    .map(drop)
            })?;
            expect_bits(stream, &c.buffer, &wanted)
        });
    }
    for_each_type!(all: f32, f64);
}

#[test]
#[serial]
fn a_contraction_copies_only_an_input_whose_summed_axes_are_out_of_order() -> Test {
    let (device, observer) = observed(&host(32));
    let stream = device.stream()?;
    let (x, mut y) = (stream.upload(&[1.0; 27])?, stream.alloc(9)?);
    let (x, mut y) = (Tensor::row_major(&x, &[3; 3])?, TensorMut::row_major(&mut y, &[3; 2])?);
    for (expression, launches) in
        [("ijk,jkl->il", 1), ("jki,ljk->li", 1), ("ijk,kjl->il", 2), ("jik,kjl->il", 3)]
    {
        observer.take_calls();
        stream.contract(expression, 1.0, &x, &x, 0.0, &mut y)?;
        let calls = observer.take_calls().into_iter().filter(|&call| call == "launch");
        assert_eq!(calls.count(), launches, "{expression}");
    }
    Ok(())
}

#[test]
#[serial]
fn a_letter_that_an_input_has_twice_takes_its_diagonal() -> Test {
    let [stream] = streams();
    let (x, mut trace) = (stream.upload(&[1, 2, 3, 40])?, stream.alloc(1)?);
    let (x, mut y) = (Tensor::column_major(&x, &[2, 2])?, TensorMut::row_major(&mut trace, &[])?);
    stream.reduce_axes(Operator::Sum, "ii->", &x, &mut y)?;
    assert_eq!(stream.download(&trace)?, [41]);
    Ok(())
}

#[test]
#[serial]
fn a_wrong_expression_or_shape_is_refused_with_its_index() -> Test {
    let [stream] = streams();
    let (x, mut y) = (stream.upload(&[1.0; 6])?, stream.upload(&[7.0; 6])?);
    let (from, mut to) = (Tensor::row_major(&x, &[2, 3])?, TensorMut::row_major(&mut y, &[3, 2])?);
    for (expression, words) in [
        ("ij->ij", "index i has 2 values in the input, and 3 in the output"),
        ("ij->jk", "index k of the output is in no input"),
        ("ij->jj", "index j is twice in the output"),
        ("ijk->ji", "the input has 2 axes, and 3 indices"),
        ("ij", "the form has to be"),
        ("ij,ij->ji", "the form has to be"),
        ("i1->1i", "'1' is no index"),
        ("iη->ηi", "'η' is no index"),
        (&"i".repeat(999), "at most 256 bytes"),
    ] {
        assert_fails(stream.permute(expression, &from, &mut to), InvalidInput, &[words]);
    }
    let lone = stream.contract("ij,kl->ji", 1.0, &from, &from, 0.0, &mut to);
    assert_fails(lone, InvalidInput, &["index k is in one input only"]);
    let unequal = stream.contract("ij,jk->ki", 1.0, &from, &from, 0.0, &mut to);
    assert_fails(
        unequal,
        InvalidInput,
        &["index j has 3 values in the first input, and 2 in the second"],
    );
    let dropped =
        stream.permute("ij->i", &from, &mut TensorMut::row_major(y.slice_mut(..2)?, &[2])?);
    assert_fails(dropped, InvalidInput, &["lacks index j"]);

    assert_fails(
        Tensor::row_major(&x, &[2, 2]),
        InvalidInput,
        &["takes 4 elements, and there are 6"],
    );
    assert_fails(Tensor::strided(&x, &[2, 3], &[4, 1]), InvalidInput, &["takes 7 elements"]);
    assert_fails(Tensor::strided(&x, &[2, 3], &[1]), InvalidInput, &["one stride for each axis"]);
    assert_fails(Tensor::strided(&x, &[3, 2], &[usize::MAX, 1]), InvalidInput, &["overflows"]);
    assert_fails(Tensor::strided(&x, &[1 << 40, 1 << 40], &[0, 0]), InvalidInput, &["overflows"]);
    assert_fails(Tensor::row_major(&x, &[1; 9]), InvalidInput, &["at most 8 axes"]);
    for strides in [[2, 1], [0, 1], [1, 1]] {
        assert_fails(
            TensorMut::strided(&mut y, &[2, 3], &strides),
            InvalidInput,
            &["overlaps itself"],
        );
    }
    assert_eq!(stream.download(&y)?, [7.0; 6]);
    Ok(())
}
