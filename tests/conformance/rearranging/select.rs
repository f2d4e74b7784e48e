use super::*;
use crate::numbers::for_each_type;
use anydevice::Select;

#[test]
#[serial]
fn selections_keep_their_order_and_count_what_does_not_fit() {
    fn all<T: Key>() {
        cases(7, |stream, case| {
            let (flags, mut rng) = (case.values::<u8>(), case.rng());
            let flags: Vec<_> = flags.into_iter().map(|flag| flag & 0x82).collect();
            let or_zero = |(x, &flag): (T, &u8)| if flag == 2 { T::zeroed() } else { x };
            let xs: Vec<_> = case.values().into_iter().zip(&flags).map(or_zero).collect();
            let room = if rng.bool() { case.len } else { rng.usize(..=case.len / 2) };
            let flagged = Vec::from_iter((0..case.len).filter(|&i| flags[i] != 0).map(|i| xs[i]));
            let nonzero =
                Vec::from_iter((0..case.len as u32).filter(|&i| xs[i as usize] != T::zeroed()));

            let (x, flags) = (case.place(stream, &xs)?, case.place(stream, &flags)?);
            let (mut y, mut indices) = (case.room(stream, room)?, case.room(stream, room)?);
            let (mut selected, mut found) = (case.room(stream, 1)?, case.room(stream, 1)?);
            case.mode.run(stream, |s| {
                s.select(x.view(), flags.view(), y.view_mut(), selected.view_mut())?;
                s.nonzero(x.view(), indices.view_mut(), found.view_mut())
            })?;
            selected.expect(stream, &[flagged.len() as u64])?;
            found.expect(stream, &[nonzero.len() as u64])?;
            y.expect(stream, &flagged[..room.min(flagged.len())])?;
            indices.expect(stream, &nonzero[..room.min(nonzero.len())])
        });
    }
    for_each_type!(all);
}

#[test]
#[serial]
fn indices_have_any_integer_type_that_holds_them() -> Test {
    let [stream] = streams();
    let mut xs = [0.0f32; 129];
    (xs[1], xs[5], xs[127]) = (-0.0, f32::NAN, f32::from_bits(1));
    let (x, mut count) = (stream.upload(&xs)?, stream.alloc(1)?);
    let (mut narrow, mut wide) = (stream.alloc::<i8>(2)?, stream.alloc::<i64>(2)?);
    stream.nonzero(x.slice(..128)?, &mut narrow, &mut count)?;
    stream.nonzero(&x, &mut wide, &mut count)?;
    assert_eq!((stream.download(&narrow)?, stream.download(&wide)?), (vec![5, 127], vec![5, 127]));
    assert_fails(stream.nonzero(&x, &mut narrow, &mut count), InvalidInput, &["128", "I8"]);
    Ok(())
}

/// With more tiles than a block has threads, the blocks of one launch wait for each other.
#[test]
#[serial]
fn a_long_array_is_selected_in_one_launch() -> Test {
    let ([stream], len) = (streams(), if is_checked() { 7000 } else { 385 * 6144 + 5 });
    let mut xs = vec![0u8; len];
    fastrand::Rng::with_seed(1).fill(&mut xs);
    // Most groups of lanes keep nothing, which the host gets through quickly.
    xs.iter_mut().enumerate().filter(|(i, _)| i % 5003 > 90).for_each(|(_, x)| *x = 0);
    let wanted = Vec::from_iter(xs.iter().copied().filter(|&x| x != 0));
    let (x, mut y, mut count) = (stream.upload(&xs)?, stream.alloc(len)?, stream.alloc(1)?);
    stream.select(&x, &x, &mut y, &mut count)?;
    assert_eq!(stream.download(&count)?, [wanted.len() as u64]);
    assert!(stream.download(y.slice(..wanted.len())?)? == wanted);
    Ok(())
}
