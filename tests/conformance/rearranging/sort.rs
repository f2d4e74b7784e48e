use super::*;
use crate::numbers::for_each_type;
use anydevice::{Order, Sort};

/// Keys of any bits, an order, and the indices that plain Rust's stable sort gives.
fn problem<T: Key>(case: Case) -> (Vec<T>, Order, Vec<usize>) {
    let (mut keys, mut rng) = (vec![T::zeroed(); case.len], case.rng());
    rng.fill(bytemuck::cast_slice_mut(&mut keys));
    let (keys, is_descending, width) = (case.shaped(keys), rng.bool(), 8 * size_of::<T>() as u32);
    let is_integer = T::special().iter().all(|value| value.as_nan().is_none());
    let bits = (is_integer && rng.bool()).then(|| rng.u32(1..width));
    let lowest = |key: T, bits: u32| {
        let whole = bytes(&[key]).iter().rev().fold(0u64, |all, &byte| all << 8 | u64::from(byte));
        whole % (1u64 << bits)
    };
    let mut indices: Vec<_> = (0..case.len).collect();
    indices.sort_by(|&i, &j| {
        let [a, b] = if is_descending { [keys[j], keys[i]] } else { [keys[i], keys[j]] };
        bits.map_or_else(|| a.compare(b), |bits| lowest(a, bits).cmp(&lowest(b, bits)))
    });
    let order = if is_descending { Order::DESCENDING } else { Order::ASCENDING };
    (keys, bits.map_or(order, |bits| order.lowest_bits(bits)), indices)
}

fn taken<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| values[index]).collect()
}

#[test]
#[serial]
fn sorts_and_their_first_keys_match_plain_rusts_stable_sort() {
    fn all<T: Key>() {
        // Only the unsigned types take the longest arrays.
        cases(if T::BOTTOM == T::zeroed() { 7 } else { 6 }, |stream, case| {
            let (keys, order, sorted) = problem::<T>(case);
            let k = [1, 100, case.len / 2 + 1, case.len][case.rng().usize(..4)].min(case.len);
            let (mut x, mut indices) =
                (case.place(stream, &keys)?, case.room::<u32>(stream, case.len)?);
            let (mut top, mut top_indices) = (case.room(stream, k)?, case.room::<i64>(stream, k)?);
            case.mode.run(stream, |s| {
                s.argsort(order, x.view(), indices.view_mut())?;
                s.top_k(order, x.view(), top.view_mut(), top_indices.view_mut())?;
                s.sort(order, x.view_mut())
            })?;
            indices.expect(stream, &Vec::from_iter(sorted.iter().map(|&i| i as u32)))?;
            top_indices.expect(stream, &Vec::from_iter(sorted[..k].iter().map(|&i| i as i64)))?;
            top.expect(stream, &taken(&keys, &sorted[..k]))?;
            x.expect(stream, &taken(&keys, &sorted))
        });
    }
    for_each_type!(all);
}

/// Sorts pairs with the keys, the values, both or neither in place.
fn check_pairs<K: Key, V: Pod>(
    stream: &Stream,
    case: Case,
    (keys, order, sorted): (Vec<K>, Order, Vec<usize>),
    form: u8,
) -> Test {
    let mut values = vec![V::zeroed(); case.len];
    case.rng().fill(bytemuck::cast_slice_mut(&mut values));
    let (x, mut y) = (case.place(stream, &keys)?, case.place(stream, &keys)?);
    let (v, mut w) = (case.place(stream, &values)?, case.place(stream, &values)?);
    case.mode.run(stream, |s| match form {
        0 => s.sort_pairs(order, (x.view(), y.view_mut()), (v.view(), w.view_mut())),
        1 => s.sort_pairs(order, y.view_mut(), (v.view(), w.view_mut())),
        2 => s.sort_pairs(order, (x.view(), y.view_mut()), w.view_mut()),
        _ => s.sort_pairs(order, y.view_mut(), w.view_mut()),
    })?;
    y.expect(stream, &taken(&keys, &sorted)).and(w.expect(stream, &taken(&values, &sorted)))?;
    // The sources are as they were.
    x.expect(stream, &[]).and(v.expect(stream, &[]))
}

#[test]
#[serial]
fn values_of_any_size_move_with_their_keys() {
    fn all<V: Pod>() {
        cases(6, |stream, case| {
            check_pairs::<u32, V>(stream, case, problem(case), case.seed as u8 % 4)
        });
    }
    for_each_type!(all: u8, u16, f32, f64, [u8; 4], [f32; 3], [f64; 3]);
}

#[test]
#[serial]
fn each_number_of_passes_ends_in_the_destination() -> Test {
    let ([stream], len) = (streams(), 4099);
    let keys = u64::many(3, len);
    for (bits, form) in
        [3, 16, 17, 32, 40].into_iter().flat_map(|bits| (0..4).map(move |form| (bits, form)))
    {
        let (case, order) = (
            Case { len, shape: Shape::Random, mode: Mode::Direct, seed: 1 },
            Order::ASCENDING.lowest_bits(bits),
        );
        let mut sorted: Vec<_> = (0..len).collect();
        sorted.sort_by_key(|&i| keys[i] % (1 << bits));
        if form == 0 {
            let mut indices = case.room::<u64>(&stream, len)?;
            stream.argsort(order, &stream.upload(&keys)?, indices.view_mut())?;
            indices.expect(&stream, &Vec::from_iter(sorted.iter().map(|&i| i as u64)))?;
        }
        check_pairs::<u64, u64>(&stream, case, (keys.clone(), order, sorted.clone()), form)?;
        // These values are moved by sorted indices.
        check_pairs::<u64, [f32; 3]>(&stream, case, (keys.clone(), order, sorted), form)?;
    }
    Ok(())
}

#[test]
#[serial]
fn long_arrays_sort_in_whole_tiles() -> Test {
    // The checker is too slow for those.
    let len = if is_checked() { 5000 } else { (1 << 20) + 4097 };
    let case = Case { len, shape: Shape::Random, mode: Mode::Direct, seed: 1 };
    check_pairs::<i8, u32>(&streams::<1>()[0], case, problem(case), 0)
}

#[test]
#[serial]
fn an_order_or_a_length_that_does_not_fit_is_refused() -> Test {
    let [stream] = streams();
    let (mut x, mut y, mut indices) =
        (stream.alloc::<f32>(3)?, stream.alloc(4)?, stream.alloc::<u8>(4)?);
    let up = Order::ASCENDING;
    assert_fails(stream.sort(up.lowest_bits(4), &mut x), InvalidInput, &["sort", "integer"]);
    assert_fails(stream.sort(up.lowest_bits(9), &mut indices), InvalidInput, &["1 to 8", "9"]);
    assert_fails(stream.sort(up.lowest_bits(0), &mut indices), InvalidInput, &["not 0"]);
    assert_fails(stream.sort_pairs(up, &mut x, &mut y), InvalidInput, &["values", "4", "3"]);
    assert_fails(stream.argsort(up, &x, &mut indices), InvalidInput, &["indices", "4", "3"]);
    assert_fails(stream.top_k(up, &x, &mut y, &mut indices), InvalidInput, &["4 keys", "are 3"]);
    Ok(())
}
