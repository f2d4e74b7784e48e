//! Half and bfloat16. The answers come from a search in the list of all of a format's values.

use super::NARROW;
use crate::common::*;
use std::cmp::Ordering;

struct Format {
    name: &'static str,
    /// The values from zero upwards by their bits. The power of two after them stands for infinity.
    values: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Format {
    fn both() -> [Self; 2] {
        [("half", 10, 15), ("bfloat16", 7, 127)].map(|(name, digits, bias)| {
            let value = |bits: i32| {
                let (field, fraction) = (bits >> digits, bits % (1 << digits));
                f64::from(fraction + (field.min(1) << digits))
                    * 2f64.powi(field.max(1) - bias - digits)
            };
            Self { name, values: (0..=(2 * bias + 1) << digits).map(value).collect() }
        })
    }

    fn value(&self, bits: u16) -> f64 {
        let index = usize::from(bits & 0x7fff);
        let size = match (index + 1).cmp(&self.values.len()) {
            Ordering::Less => self.values[index],
            Ordering::Equal => f64::INFINITY,
            Ordering::Greater => f64::NAN,
        };
        if bits >> 15 == 1 { -size } else { size }
    }

    fn round(&self, x: f64, mode: Rounding) -> f64 {
        if !x.is_finite() {
            return x;
        }
        let finite = &self.values[..self.values.len() - 1];
        let below = finite.partition_point(|&value| value <= x.abs()) - 1;
        let middle = (self.values[below] + self.values[below + 1]) / 2.0;
        let outward = if x < 0.0 { Rounding::Down } else { Rounding::Up };
        let goes_up = match mode {
            Rounding::Nearest => x.abs() > middle || (x.abs() == middle && below % 2 == 1),
            _ => mode == outward && x.abs() > self.values[below],
        };
        self.value(below as u16 + u16::from(goes_up)).copysign(x)
    }

    /// Rounds `a b + c`. Where a double holds only the larger term, the other still breaks a tie.
    fn fma(&self, a: f64, b: f64, c: f64) -> f64 {
        let sum = match a * b + c {
            sum if sum == a * b && sum.is_finite() && c > 0.0 => sum.next_up(),
            sum if sum == a * b && sum.is_finite() && c < 0.0 => sum.next_down(),
            sum => sum,
        };
        self.round(sum, Rounding::Nearest)
    }

    /// The name and the answer of each of the kernel's `ROWS`.
    fn answers(&self, bits: [u16; 3], wide: f64) -> [(&'static str, f64); ROWS] {
        let [a, b, c] = bits.map(|bits| self.value(bits));
        let (single, whole) = (f64::from(wide as f32), f64::from(wide.clamp(-1e9, 1e9) as i32));
        let near = |x| self.round(x, Rounding::Nearest);
        let truth = |holds: bool| f64::from(u8::from(holds));
        let small = if a.abs() < 1e9 { a } else { 0.0 };
        let is_unordered = a.is_nan() || b.is_nan();
        [
            ("from double", near(wide)),
            ("from float", near(single)),
            ("from float, rz", self.round(single, Rounding::Zero)),
            ("from float, rd", self.round(single, Rounding::Down)),
            ("from float, ru", self.round(single, Rounding::Up)),
            ("from int, rn", near(whole)),
            ("from int, rd", self.round(whole, Rounding::Down)),
            ("__hadd", near(a + b)),
            ("-", near(a - b)),
            ("*", near(a * b)),
            ("~__hdiv", near(a / b)),
            ("__hfma", self.fma(a, b, c)),
            ("__hadd_sat", if a + b > 0.0 { near(a + b).min(1.0) } else { 0.0 }),
            ("negation", -a),
            ("__habs", a.abs()),
            ("__hmax", a.max(b)),
            ("__hmin_nan", if is_unordered { f64::NAN } else { a.min(b) }),
            ("__hsub2", near(a - b)),
            ("__hfma2", self.fma(a, b, c)),
            ("* of pairs", near(a * b)),
            ("__hlt2", truth(a < b)),
            ("hfloor", a.floor()),
            ("h2rint", a.round_ties_even()),
            ("~hsqrt", near(a.sqrt())),
            ("~hrcp", near(1.0 / a)),
            ("~hrsqrt", near(1.0 / a.sqrt())),
            ("~hexp", near(a.exp())),
            ("~h2log", near(a.ln())),
            ("~hsin", near(a.sin())),
            ("~hcos", near(a.cos())),
            ("<", truth(a < b)),
            ("__hgeu", truth(a >= b || is_unordered)),
            ("__hne", truth(a != b && !is_unordered)),
            ("__hbeq2", truth(a == b)),
            ("__hisnan", truth(a.is_nan())),
            ("__hisinf", truth(a.is_infinite())),
            ("to int, rn", small.round_ties_even()),
            ("to int, ru", small.ceil()),
            ("as ushort", f64::from(bits[0])),
        ]
    }
}

const ROWS: usize = 39;

#[test]
#[serial]
fn half_and_bfloat16_round_correctly_for_every_value() -> Test {
    let ([stream], mut wrong) = (streams(), Vec::new());
    // NVIDIA's own header approximates the functions that are marked with `~`.
    let may_approximate = device().info().platform() == anydevice::Platform::Nvidia;
    for format in Format::both() {
        let scatter = |i: u16, by: u32| (u32::from(i).wrapping_mul(by) >> 13) as u16;
        // Every other second operand is near the first, so that sums cancel and tie.
        let second = |i: u16| i ^ scatter(i, 0x9e37_79b9) & [0xffff, 0x8c7f][usize::from(i % 2)];
        let operands: Vec<_> =
            (0..=u16::MAX).map(|i| [i, second(i), scatter(i, 0x85eb_ca6b)]).collect();
        // These lie on the ties between neighbours, or beside them by a little or by a lot.
        let wide = |i: u16| {
            let tie = (format.value(i) + format.value(i.wrapping_add(1))) / 2.0;
            let factor = [1.0, 1.0 + 1e-12, 1.0 - 1e-12, 1.0 + 3e-7, 0.77, 1.9, 1e-9];
            if tie.is_nan() { 0.0 } else { tie * factor[usize::from(i % 7)] }
        };
        let (wide, len): (Vec<_>, _) = ((0..=u16::MAX).map(wide).collect(), operands.len());
        let kernel = NARROW
            .kernel::<(In<u16>, In<f64>, Out<f64>, u32)>(&format!("{}_table", format.name))?;
        let inputs = (stream.upload(operands.as_flattened())?, stream.upload(&wide)?);
        let mut out = stream.alloc(ROWS * len)?;
        let arguments = (&inputs.0, &inputs.1, &mut out, len as u32);
        // SAFETY: each thread reads three operands and one double, and writes one value in each row.
        unsafe { stream.launch(&kernel, Launch::linear(len), arguments) }?;
        let (out, mut counts) = (stream.download(&out)?, [0; ROWS]);
        for (i, (&bits, &wide)) in operands.iter().zip(&wide).enumerate() {
            for (row, (name, wanted)) in format.answers(bits, wide).into_iter().enumerate() {
                let found = out[row * len + i];
                let is_close = || (found - wanted).abs() <= wanted.abs() / 128.0 + 1e-7;
                let is_right = found == wanted
                    || (found.is_nan() && wanted.is_nan())
                    || (may_approximate && name.starts_with('~') && is_close());
                counts[row] += usize::from(!is_right);
                if !is_right && counts[row] <= 3 {
                    let place = format!("{} {name} of {bits:x?} or {wide:e}", format.name);
                    wrong.push(format!("{place}: {found:e}, not {wanted:e}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    Ok(())
}

#[test]
#[serial]
fn half_and_bfloat16_have_atomics_and_shuffles() -> Test {
    let [stream] = streams();
    for format in Format::both() {
        let kernel = NARROW.kernel::<(Out<u16>, Out<f32>)>(&format!("{}_lanes", format.name))?;
        let (mut sums, mut out) = (stream.upload(&[0; 4])?, stream.alloc(4 * 64)?);
        // SAFETY: the threads share four sums, and each writes four values of its own.
        unsafe { stream.launch(&kernel, Launch::new([1], [64]), (&mut sums, &mut out)) }?;
        let sums: Vec<_> = stream.download(&sums)?.iter().map(|&sum| format.value(sum)).collect();
        assert_eq!(sums, [32.0, 64.0, 32.0, -128.0], "atomicAdd of {}", format.name);
        let lanes = |i: u8| {
            [i ^ 1, i / 8 * 8 + 3, i + u8::from(i % 32 < 31), i - 2 * u8::from(i % 32 >= 2)]
        };
        let wanted: Vec<_> = (0..64).flat_map(lanes).map(f32::from).collect();
        assert_eq!(stream.download(&out)?, wanted, "shuffles of {}", format.name);
    }
    Ok(())
}

#[test]
#[serial]
fn the_older_bfloat16_rounds_or_truncates() -> Test {
    let ([stream], kernel) = (streams(), NARROW.kernel::<(f32, Out<f32>)>("older_bfloat16")?);
    let mut out = stream.alloc(5)?;
    // SAFETY: the kernel writes five values.
    unsafe { stream.launch(&kernel, Launch::new([1], [1]), (1.005, &mut out)) }?;
    let above_one = 1.0 + 1.0 / 128.0;
    assert_eq!(stream.download(&out)?, [above_one, 1.0, -above_one, f32::from(0x3f81_u16), 1.0]);
    Ok(())
}
