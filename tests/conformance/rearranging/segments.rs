use super::*;
use crate::numbers::for_each_type;
use anydevice::Segments;

#[test]
#[serial]
fn segments_match_plain_rust_however_uneven_or_wrong_their_offsets_are() {
    fn all<T: Key>() {
        cases(7, |stream, case| {
            let (xs, mut rng, len) = (case.values::<T>(), case.rng(), case.len as i32);
            let (operator, mut offsets) = (OPERATORS[rng.usize(..3)], vec![0]);
            while let last = offsets[offsets.len() - 1]
                && last < len
            {
                let longest = 1 << rng.u32(..18);
                offsets.push(len.min(last + rng.i32(0..longest)));
            }
            offsets.extend([0, len, len + 1, -1, len / 2, i32::MIN, i32::MAX, len / 3, len]);
            let parts = offsets.windows(2).map(|ends| xs.get(ends[0] as usize..ends[1] as usize));
            let fold = |part: Option<&[T]>| {
                part.into_iter()
                    .flatten()
                    .fold(T::nothing(operator), |a, &b| a.combine(operator, b))
            };
            let wanted: Vec<_> = parts.clone().map(fold).collect();
            let (x, starts) = (case.place(stream, &xs)?, case.place(stream, &offsets)?);
            let (mut y, mut errors) = (case.room(stream, wanted.len())?, case.room(stream, 1)?);
            case.mode.run(stream, |s| {
                s.reduce_segments(
                    operator,
                    x.view(),
                    starts.view(),
                    y.view_mut(),
                    errors.view_mut(),
                )
            })?;
            y.expect(stream, &wanted)?;
            errors.expect(stream, &[parts.filter(Option::is_none).count() as u64])
        });
    }
    for_each_type!(all);
}

/// The sum of a range of `level`, in the order that the kernel's comments give. `left` and `right`
/// are the sums of what lower levels have taken from its ends.
fn ends(level: &[f32], begin: usize, end: usize, left: f32, right: f32) -> f32 {
    let sum = |values: &[f32]| values.iter().fold(0.0, |sum, x| sum + x);
    let (first, last) = (begin.div_ceil(16), end / 16);
    if end - begin <= 32 {
        let (head, tail) = level[begin..end].split_at(16.min(end - begin));
        return left + sum(head) + (sum(tail) + right);
    }
    let above: Vec<_> = level.chunks_exact(16).map(sum).collect();
    ends(
        &above,
        first,
        last,
        left + sum(&level[begin..16 * first]),
        sum(&level[16 * last..end]) + right,
    )
}

#[test]
#[serial]
fn a_sum_of_floats_has_the_same_bits_everywhere() -> Test {
    let ([stream], mut rng) = (streams(), fastrand::Rng::with_seed(1));
    let xs: Vec<_> = (0..140_000).map(|_| rng.f32() - 0.4).collect();
    let offsets = Vec::from_iter((0..20u64).map(|i| 3 + 20 * i * i * i).chain([139_999]));
    let wanted = Vec::from_iter(
        offsets.windows(2).map(|e| ends(&xs, e[0] as usize, e[1] as usize, 0.0, 0.0)),
    );
    let (x, offsets) = (stream.upload(&xs)?, stream.upload(&offsets)?);
    let (mut y, mut errors) = (stream.alloc(20)?, stream.upload(&[7])?);
    stream.reduce_segments(Operator::Sum, &x, &offsets, &mut y, Combine(&mut errors))?;
    assert_eq!((stream.download(&y)?, stream.download(&errors)?), (wanted, vec![7]));
    let short = stream.reduce_segments(Operator::Sum, &x, offsets.slice(..4)?, &mut y, &mut errors);
    assert_fails(short, InvalidInput, &["offsets has 4", "needs 21"]);
    Ok(())
}
