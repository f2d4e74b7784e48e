use super::*;
use crate::numbers::for_each_type;
use anydevice::Arrange;

#[test]
#[serial]
fn elements_of_any_size_are_taken_and_reversed() {
    fn all<T: Pod>() {
        cases(6, |stream, case| {
            let (mut xs, mut rng) = (vec![T::zeroed(); case.len], case.rng());
            rng.fill(bytemuck::cast_slice_mut(&mut xs));
            let near = (0..case.len / 2 + 9).map(|_| rng.i32(-2..case.len as i32 + 2));
            let indices = case.shaped(near.collect());
            let found = indices.iter().map(|&index| xs.get(index as usize).copied());
            let wanted: Vec<_> = found.clone().map(|x| x.unwrap_or(T::zeroed())).collect();
            let backwards: Vec<_> = xs.iter().copied().rev().collect();

            let (mut x, mut z) = (case.place(stream, &xs)?, case.place(stream, &xs)?);
            let (index, mut errors) = (case.place(stream, &indices)?, case.room(stream, 1)?);
            let mut y = case.place(stream, &vec![x.all[x.all.len() - 1]; indices.len()])?;
            case.mode.run(stream, |s| {
                s.take(x.view(), index.view(), y.view_mut(), errors.view_mut())?;
                s.take(x.view(), index.view(), y.view_mut(), Combine(errors.view_mut()))?;
                s.reverse((x.view(), z.view_mut())).and(s.reverse(x.view_mut()))
            })?;
            errors.expect(stream, &[2 * found.filter(Option::is_none).count() as u64])?;
            y.expect(stream, &wanted)
                .and(z.expect(stream, &backwards))
                .and(x.expect(stream, &backwards))
        });
    }
    for_each_type!(all: u8, u16, f32, f64, [u8; 8], [f32; 2], [f32; 3], [f64; 3]);
}

#[test]
#[serial]
fn a_negative_index_is_no_large_one() -> Test {
    let [stream] = streams();
    let (x, mut y, mut errors) = (stream.upload(&[5u8; 300])?, stream.alloc(2)?, stream.alloc(1)?);
    stream.take(&x, &stream.upload(&[127i8, -128])?, &mut y, &mut errors)?;
    assert_eq!((stream.download(&y)?, stream.download(&errors)?), (vec![5, 0], vec![1]));
    stream.take(&x, &stream.upload(&[1u64 << 32, 299])?, &mut y, &mut errors)?;
    assert_eq!((stream.download(&y)?, stream.download(&errors)?), (vec![0, 5], vec![1]));
    assert_fails(stream.reverse(&mut stream.alloc::<()>(3)?), InvalidInput, &["no bytes"]);
    Ok(())
}

#[test]
#[serial]
fn a_sequence_steps_from_its_first_value() {
    fn all<T: Key>() {
        cases(6, |stream, case| {
            let scalars = T::many(case.seed, 2);
            let steps = std::iter::successors(Some(scalars[0]), |last| Some(last.plus(scalars[1])));
            let (wanted, on_device) =
                (Vec::from_iter(steps.take(case.len)), stream.upload(&scalars)?);
            let (mut y, mut z) = (case.room(stream, case.len)?, case.room(stream, case.len)?);
            case.mode.run(stream, |s| {
                s.sequence(y.view_mut(), scalars[0], scalars[1])?;
                s.sequence_with(z.view_mut(), on_device.slice(..1)?, on_device.slice(1..)?)
            })?;
            y.expect(stream, &wanted).and(z.expect(stream, &wanted))
        });
    }
    for_each_type!(all);
}
