//! Large products through the vendor's library.

use super::case::{Case, Data, Form};
use crate::common::*;
use crate::stand_ins::{has_stand_in_gpu, load_stand_in};
use anydevice::{Engine, Multiply, Product, Tensor, TensorMut, Tensors};

#[test]
#[serial]
#[ignore = "needs a GPU with its vendor's BLAS, or AMD's runtime over the stand-in"]
fn large_products_go_to_the_vendors_library_from_a_recording_on() -> Test {
    in_child(|| {
        if has_stand_in_gpu() {
            load_stand_in("libhipblas.so.2", include_str!("hipblas.c"))?;
        }
        for seed in 0..12 {
            let (sizes, request) = match seed % 3 {
                0 => ([33, 7, 200], Engine::Any),
                1 => ([130, 129, 3], Engine::Any),
                _ => ([1, 5, 2], Engine::Vendor),
            };
            let mut case = Case { data: Data::Whole, ..Case::new(sizes, request, seed) };
            (case.count, case.mode) = ([1, 3][seed as usize / 6], MODES[1 - seed as usize % 2]);
            case.forms =
                case.forms.map(|form| if form == Form::One { form } else { Form::Strided });
            case.forms[2] = Form::Strided;
            // A positive beta leaves no doubt about the sign of a zero.
            case.factors = [2.0, 0.5];
            assert_eq!([case.check::<f64>(), case.check::<f32>()], [Engine::Vendor; 2], "{case:?}");
        }

        let ([stream], len) = (streams(), 200);
        let (ones, mut x, mut y) = (
            stream.upload(&vec![1.0; len * len])?,
            stream.alloc(len * len)?,
            stream.alloc(len * len)?,
        );
        let step = device().schedule(|stream| {
            stream.fill(&mut x, 2.0)?;
            let (a, b) =
                (Tensor::row_major(&ones, &[len, len])?, Tensor::row_major(&x, &[len, len])?);
            let c = &mut TensorMut::row_major(&mut y, &[len, len])?;
            assert_eq!(stream.contract("ij,jk->ik", 1.0, &a, &b, 1.0, c)?, Engine::Vendor);
            stream.multiply(Product::new(len, len, len), 1.0, &ones, &y, 0.0, &mut x)?;
            stream.scale(&mut x, 0.5)
        })?;
        stream.replay(&step).and(stream.replay(&step))?;
        assert_eq!(stream.download(&x)?, vec![80_000.0; len * len]);
        Ok(())
    })
}

#[test]
#[serial]
fn without_a_library_our_own_kernel_runs_unless_the_vendors_is_asked_for() -> Test {
    let (stream, product) = (host(32).stream()?, Product::new(1, 1, 200));
    let (ones, mut sum) = (stream.upload(&[1.0; 200])?, stream.alloc(1)?);
    assert_eq!(stream.multiply(product, 1.0, &ones, &ones, 0.0, &mut sum)?, Engine::General);
    let demanded =
        stream.multiply(product.engine(Engine::Vendor), 2.0, &ones, &ones, 0.0, &mut sum);
    assert_fails(demanded, Unavailable, &["no vendor's library"]);
    assert_eq!(stream.download(&sum)?, [200.0]);
    Ok(())
}
