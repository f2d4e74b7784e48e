//! `std::complex`, `thrust::complex`, and the C-style complex types.

use super::{LIBRARY, NARROW};
use crate::common::*;

const Z: [f64; 2] = [-0.75, 1.25];
const W: [f64; 2] = [0.5, -2.0];

/// The functions of `Z` and `W`, as Python's `cmath` gives them.
const COMPLEX: [(&str, [f64; 2]); 24] = [
    ("+", [-0.25, -0.75]),
    ("-", [-1.25, 3.25]),
    ("*", [2.125, 2.125]),
    ("/", [-0.6764705882352942, -0.20588235294117646]),
    ("real / z", [-0.7058823529411765, -1.1764705882352942]),
    ("+=, *= and -=", [-1.5, -1.5]),
    ("conj", [-0.75, -1.25]),
    ("abs and arg", [1.4577379737113252, 2.1112158270654806]),
    ("norm and ==", [2.125, 0.0]),
    ("polar", [1.4633777377476418, -1.3632775200466682]),
    ("exp", [0.14894773732680602, 0.44826859324924223]),
    ("log", [0.3768859011881901, 2.1112158270654806]),
    ("log10", [0.16367946719316517, 0.9168893838013481]),
    ("sqrt", [0.594868882070379, 1.050651696260784]),
    ("pow", [78.61897837238985, 24.477956164230662]),
    ("pow of an integer", [3.09375, 0.15625]),
    ("pow of a real", [0.5948688820703791, 1.050651696260784]),
    ("sin", [-1.2872229100264918, 1.1721063598927026]),
    ("cos", [1.381738730634259, 1.0919301355539746]),
    ("tan", [-0.16080778591620645, 0.9753632850312357]),
    ("sinh", [-0.2592948545511628, 1.2286345240950955]),
    ("cosh", [0.40824259187796885, -0.7803659308458533]),
    ("tanh", [-1.3726075705337832, 0.38579595260975064]),
    ("a literal", [-2.5, -1.5]),
];

fn is_near(found: [f64; 2], wanted: [f64; 2], epsilon: f64) -> bool {
    let error = (found[0] - wanted[0]).hypot(found[1] - wanted[1]);
    error <= 16.0 * epsilon * wanted[0].hypot(wanted[1])
}

#[test]
#[serial]
fn the_complex_classes_have_their_arithmetic_and_functions() -> Test {
    let kernel =
        LIBRARY.kernel::<(In<[f64; 2]>, Out<f64>, Out<f64>, Out<f64>)>("complex_numbers")?;
    let [stream] = streams();
    let (input, len) = (stream.upload(&[Z, W])?, 2 * COMPLEX.len());
    let (mut singles, mut doubles) = (stream.alloc(len)?, stream.alloc(len)?);
    let mut thrust = stream.upload(&vec![0.0; len])?;
    let arguments = (&input, &mut singles, &mut doubles, &mut thrust);
    // SAFETY: the kernel reads two numbers, and writes each function to each buffer.
    unsafe { stream.launch(&kernel, Launch::new([1], [1]), arguments) }?;
    let mut wrong = Vec::new();
    for (out, epsilon) in
        [(singles, f64::from(f32::EPSILON)), (doubles, f64::EPSILON), (thrust, f64::EPSILON)]
    {
        let out = stream.download(&out)?;
        for (i, (name, wanted)) in COMPLEX.into_iter().enumerate() {
            let found = [out[2 * i], out[2 * i + 1]];
            if !is_near(found, wanted, epsilon) {
                wrong.push(format!("{name} at {epsilon:e}: {found:?}, not {wanted:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    Ok(())
}

#[test]
#[serial]
fn the_c_style_complex_functions_have_both_vendors_names() -> Test {
    let [sum, difference, product, quotient] = [0, 1, 2, 3].map(|i| COMPLEX[i].1);
    let fused = [product[0] + Z[0], product[1] + Z[1]];
    let mut wanted = [sum, difference, product, quotient, fused, [Z[0], -Z[1]]].concat();
    wanted.push(Z[0].hypot(Z[1]));
    let ([stream], kernel) = (streams(), NARROW.kernel::<(In<f64>, Out<f64>)>("c_complex")?);
    let (input, mut out) = (stream.upload(&[Z, W].concat())?, stream.alloc(4 * wanted.len())?);
    // SAFETY: the kernel reads four values, and writes those of `wanted` four times.
    unsafe { stream.launch(&kernel, Launch::new([1], [1]), (&input, &mut out)) }?;
    let out = stream.download(&out)?;
    for (found, epsilon) in out.chunks(wanted.len()).zip([1e-6, 1e-15, 1e-6, 1e-15]) {
        let agree = found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() <= epsilon);
        assert!(agree, "hipComplex, hipDoubleComplex and CUDA's: {out:?}, not {wanted:?} each");
    }
    Ok(())
}
