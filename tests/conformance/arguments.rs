//! Structs as arguments, and generic code over arguments, operands and results.

use crate::common::*;
use anydevice::{Arguments, Destination, Float, Module, Operands, Signature, View, ViewMut};

anydevice::kernel_struct! {
    struct Line<'a, T: Float> {
        tag: u8,
        values: View<'a, T>,
        weight: T,
        shift: [i16; 3],
    }

    struct Blend<'a, T: Float> {
        len: u32,
        line: Line<'a, T>,
        extras: &'a Table<T>,
        out: ViewMut<'a, T>,
        last: u8,
    }

    struct Pair<'a> {
        from: &'a Buffer<f32>,
        to: &'a mut Buffer<f32>,
        factor: f32,
        len: u32,
    }
}

fn load(device: &Device) -> Result<Module> {
    // SAFETY: the source holds device code only.
    unsafe { device.load(&program("arguments.hip", include_str!("arguments.hip"))) }
}

/// Runs any kernel of `arguments.hip` in one block.
fn launch<'a, S: Signature>(
    stream: &Stream,
    kernel: &'a Kernel<S>,
    arguments: impl Arguments<'a, S>,
) -> Result<()> {
    // SAFETY: each kernel stays below the `len` that it is given, which no buffer is shorter than.
    unsafe { stream.launch(kernel, Launch::new([1], [32]), arguments) }
}

#[test]
#[serial]
fn a_nested_struct_arrives_whole_in_either_precision() -> Test {
    fn check<T: Float + From<i16> + PartialEq + std::fmt::Debug>(name: &str) -> Test {
        let ([stream], module) = (streams(), load(&device())?);
        let kernel: Kernel<(u8, Blend<'static, T>)> = module.kernel(name)?;
        let x = stream.upload(&[0, 1, 2, 30, 40].map(T::from))?;
        let extras = stream.table([&x], [(0, 0..2), (0, 3..5)])?;
        for mode in MODES {
            let mut y = device().alloc(3)?;
            let line =
                Line { tag: 7, values: x.slice(1..)?, weight: 3.into(), shift: [0, 0, -500] };
            let blend = Blend { len: 2, line, extras: &extras, out: y.slice_mut(1..)?, last: 200 };
            mode.run(&stream, |stream| launch(stream, &kernel, (100, blend)))?;
            let rest = 100 + 7 - 500 + 200;
            assert_eq!(stream.download(&y)?, [0, rest + 3 + 30, rest + 6 + 40].map(T::from));
        }
        Ok(())
    }
    check::<f32>("blend32").and(check::<f64>("blend64"))
}

#[test]
#[serial]
fn a_launch_is_ordered_by_the_fields_of_its_struct() -> Test {
    let ([before, stream, after], module) = (streams(), load(&device())?);
    let kernel = module.kernel::<(Pair,)>("scale")?;
    let (mut x, mut y, mut z) = (device().alloc(4)?, device().alloc(4)?, device().alloc(4)?);
    let gate = gate(&before)?;
    before.fill(&mut x, 2.0)?;
    launch(&stream, &kernel, (Pair { from: &x, to: &mut y, factor: 3.0, len: 4 },))?;
    after.fill(&mut x, 9.0).and(after.copy(&y, &mut z))?;
    assert!(!stream.is_done()? && !after.is_done()?);
    drop((x, y, gate));
    assert_eq!(after.download(&z)?, [6.0; 4]);
    Ok(())
}

#[test]
#[serial]
fn a_field_is_refused_if_it_is_guarded_or_of_another_device() -> Test {
    let ([stream], module) = (streams(), load(&device())?);
    let kernel = module.kernel::<(Pair,)>("scale")?;
    let (pinned, foreign, mut y) = (
        device().alloc_pinned(1)?,
        host(96 - device().info().warp_size()).alloc(1)?,
        stream.alloc(1)?,
    );
    let mut scale =
        |from| launch(&stream, &kernel, (Pair { from, to: &mut y, factor: 1.0, len: 1 },));
    assert_fails(scale(&foreign), InvalidInput, &["device"]);
    let _guard = pinned.read()?;
    assert_fails(scale(&pinned), InvalidState, &["guard"]);
    Ok(())
}

#[test]
#[serial]
#[allow(dead_code, reason = "these structs are only looked up")]
fn a_struct_that_differs_from_the_kernels_is_refused() -> Test {
    anydevice::kernel_struct! {
        struct Short<'a> { from: View<'a, f32>, to: ViewMut<'a, f32> }
        struct Unwritten<'a> { from: View<'a, f32>, to: View<'a, f32>, factor: f32, len: u32 }
        struct Swapped<'a> { from: View<'a, f32>, to: ViewMut<'a, f32>, len: u32, factor: f32 }
        struct Forgetful<'a> { from: View<'a, f32>, to: ViewMut<'a, f32>, factor: f32 }
        struct Wide<'a> { from: View<'a, f64>, to: ViewMut<'a, f32>, factor: f32, len: u32 }
        struct Odd<'a> { flags: [u8; 4], choice: u32, opaque: ViewMut<'a, u8>, rest: [i32; 128] }
    }
    let (anywhere, module) = (load(&device())?, load(&host(32))?);
    assert_fails(anywhere.kernel::<(Short,)>("scale"), InvalidInput, &["24 bytes", "16 bytes"]);
    assert_fails(anywhere.kernel::<()>("scale"), InvalidInput, &["1 parameter (", "0 parameters"]);
    assert_fails(module.kernel::<(Unwritten,)>("scale"), InvalidInput, &["; pointer to"]);
    assert_fails(module.kernel::<(Swapped,)>("scale"), InvalidInput, &["integer, 4 bytes at 16"]);
    assert_fails(module.kernel::<(Forgetful,)>("scale"), InvalidInput, &["integer, 4 bytes at 20"]);
    assert_fails(module.kernel::<(Wide,)>("scale"), InvalidInput, &["8-byte numbers"]);
    module.kernel::<(Odd,)>("odd")?;
    // Plain bytes stand for any struct.
    module.kernel::<([u64; 3],)>("scale")?;
    Ok(())
}

#[test]
#[serial]
fn the_host_compares_the_structs_that_pointers_lead_to() -> Test {
    let module = load(&host(32))?;
    let three = module.kernel::<(In<[f64; 3]>, Out<f32>)>("weigh");
    assert_fails(three, InvalidInput, &["32-byte structs", "24-byte structs"]);
    module.kernel::<(In<[f64; 4]>, Out<f32>)>("weigh")?;
    module.kernel::<(In<f64>, Out<u32>)>("weigh")?;
    Ok(())
}

#[test]
#[serial]
fn tables_and_slices_of_buffers_can_be_lent() -> Test {
    let [stream, other] = streams();
    let mut all = [stream.upload(&[1u32; 2])?, stream.upload(&[2; 2])?];
    let mut table = stream.table_mut(&mut all, [(0, 0..2), (1, 1..2)])?;
    // SAFETY: the pointers are used only within their lengths, by work on the lent stream.
    let addresses = unsafe {
        stream.lend(&mut all[..], |_, pointers| {
            assert_fails(other.batch_zero(&mut table), InvalidState, &["lent"]);
            pointers.iter().map(|&pointer| pointer as usize).collect::<Vec<_>>()
        })?
    };
    // SAFETY: as above.
    let entries = unsafe {
        stream.lend(&mut table, |native, entries| {
            assert_fails(other.fill(&mut all[1], 0), InvalidState, &["lent"]);
            let entries = device().adopt_buffer(entries.cast::<usize>().cast_mut(), 2)?;
            device().adopt_stream(native)?.download(&entries)
        })??
    };
    assert_eq!(entries, [addresses[0], addresses[1] + 4]);
    assert_fails(stream.host_fn(&table, |()| ()), InvalidInput, &["device memory"]);
    Ok(())
}

#[test]
#[serial]
fn generic_code_can_name_operands_and_destinations() -> Test {
    fn total<'a, T: Float>(
        s: &Stream,
        x: &'a Buffer<T>,
        to: impl Destination<'a, T>,
    ) -> Result<()> {
        s.sum(x, to)
    }
    fn exact<'a, T: Float>(
        s: &Stream,
        x: &'a Buffer<T>,
        to: impl Destination<'a, T>,
    ) -> Result<()> {
        s.exact_sum(x, to)
    }
    fn touch<'a>(stream: &Stream, operands: impl Operands<'a>) -> Result<()> {
        stream.host_fn(operands, |_| ())
    }
    let [stream] = streams();
    let mut all = [device().alloc_pinned::<f32>(2)?, device().alloc_pinned(1)?];
    stream.host_fn(&mut all[..], |mut slices| slices[0].copy_from_slice(&[1.5, 2.0]))?;
    let [x, sum] = &mut all;
    total(&stream, x, &mut *sum).and(exact(&stream, x, Combine(&mut *sum)))?;
    touch(&stream, &all[..])?;
    assert_eq!(all[1].read()?[0], 7.0);
    Ok(())
}

#[test]
#[serial]
fn a_cast_keeps_the_bytes_and_refuses_what_does_not_fit() -> Test {
    let [stream] = streams();
    let mut x = stream.upload(&[1.0f32, -2.0, 0.5])?;
    assert_eq!(stream.download(x.cast::<u32>()?)?, [0x3f80_0000, 0xc000_0000, 0x3f00_0000]);
    stream.fill(x.cast_mut::<u8>()?.slice_mut(4..8)?, 0)?;
    assert_eq!(stream.download(x.cast::<[f32; 3]>()?)?, [[1.0, 0.0, 0.5]]);
    assert_fails(x.cast::<f64>(), InvalidInput, &["12 bytes", "f64"]);
    assert_fails(x.slice(1..)?.cast::<f64>(), InvalidInput, &["aligned to 8"]);
    assert_fails(x.slice(..0)?.cast::<()>(), InvalidInput, &["()"]);
    Ok(())
}

#[test]
#[serial]
fn the_checksum_of_arrays_is_that_of_their_numbers() -> Test {
    let ([stream], mut sums) = (streams(), device().alloc_pinned(2)?);
    let points = [[1.0, 2.0, f64::NAN], [4.0, 5.0, 6.0]];
    stream.checksum(&stream.upload(&points)?, sums.slice_mut(..1)?)?;
    stream
        .checksum(&stream.upload(&[1.0, 2.0, -f64::NAN, 4.0, 5.0, 6.0])?, sums.slice_mut(1..)?)?;
    let sums = sums.read()?;
    assert!(sums[0] == sums[1] && sums[0] != 0);
    Ok(())
}

#[test]
#[serial]
fn a_reference_is_passed_as_a_buffer() -> Test {
    let source = "__global__ void add(const double& x, double& y) { y += x; }";
    let ([stream], module) = (streams(), try_load(&Program::new("add.cu", source).kernel("add"))?);
    let add = module.kernel::<(In<f64>, Out<f64>)>("add")?;
    let (x, mut y) = (stream.upload(&[2.5])?, stream.upload(&[4.0])?);
    // SAFETY: each buffer holds the one value that its reference needs.
    unsafe { stream.launch(&add, Launch::new([1], [1]), (&x, &mut y)) }?;
    assert_eq!(stream.download(&y)?, [6.5]);
    Ok(())
}
