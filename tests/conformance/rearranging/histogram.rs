use super::*;
use anydevice::{Histogram, Integer};

fn check_counts<B: Key + Integer + Into<i128>, C: Sample + Integer + From<u32>>(
    from: fn(i64) -> B,
) {
    cases(7, |stream, case| {
        let mut rng = case.rng();
        let bins = [0, 1, 200, 4096, 4097, 70_000][rng.usize(..6)];
        let near = (0..case.len).map(|_| from(rng.i64(-2..bins + 2)));
        let (xs, combines) = (case.shaped(near.collect()), rng.bool());
        let (mut wanted, mut outside) = (vec![0u32; bins as usize], if combines { 9 } else { 0 });
        for &x in &xs {
            match usize::try_from(x.into()).ok().and_then(|bin| wanted.get_mut(bin)) {
                Some(count) => *count += 1,
                None => outside += 1,
            }
        }
        let (x, mut errors) = (case.place(stream, &xs)?, case.place(stream, &[9])?);
        let mut counts = case.room::<C>(stream, wanted.len())?;
        case.mode.run(stream, |s| match combines {
            true => s.histogram(x.view(), counts.view_mut(), Combine(errors.view_mut())),
            false => s.histogram(x.view(), counts.view_mut(), errors.view_mut()),
        })?;
        counts.expect(stream, &Vec::from_iter(wanted.into_iter().map(C::from)))?;
        errors.expect(stream, &[outside])
    });
}

#[test]
#[serial]
fn a_histogram_counts_its_bins_and_what_is_outside_them() {
    check_counts::<i8, u32>(|bin| bin as _);
    check_counts::<u8, u64>(|bin| bin as _);
    check_counts::<i32, i64>(|bin| bin as _);
    check_counts::<u32, u32>(|bin| bin as _);
    check_counts::<i64, u32>(|bin| bin);
    check_counts::<u64, u64>(|bin| bin as _);
}

#[test]
#[serial]
fn counts_of_one_byte_are_refused() -> Test {
    let [stream] = streams();
    let (x, mut counts, mut errors) =
        (stream.upload(&[1])?, stream.alloc::<u8>(4)?, stream.alloc(2)?);
    assert_fails(
        stream.histogram(&x, &mut counts, errors.slice_mut(..1)?),
        InvalidInput,
        &["32 or 64"],
    );
    assert_fails(stream.histogram(&x, &mut counts, &mut errors), InvalidInput, &["errors has 2"]);
    Ok(())
}
