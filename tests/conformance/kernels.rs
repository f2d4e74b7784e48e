//! Signatures, launch shapes and modules' variables.

use crate::common::*;
use anydevice::Module;
use std::sync::LazyLock;

fn load() -> Module {
    try_load(&program("kernels.hip", include_str!("kernels.hip"))).unwrap()
}

static MODULE: LazyLock<Module> = LazyLock::new(load);

type Weigh = (In<f64>, Out<f64>);

#[test]
#[serial]
fn structs_and_small_scalars_arrive_by_value() -> Test {
    #[repr(C)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Cell {
        tag: [u8; 8],
        weight: f64,
        corners: [i32; 4],
    }
    let ([stream], kernel) =
        (streams(), MODULE.kernel::<(u8, Cell, i16, Out<f64>, f32)>("unpack")?);
    for mode in MODES {
        let (cell, mut out) =
            (Cell { tag: [2; 8], weight: 0.5, corners: [0, 0, 40, 0] }, device().alloc(1)?);
        // SAFETY: one thread writes one value.
        mode.run(&stream, |s| unsafe {
            s.launch(&kernel, Launch::new([1], [1]), (1, cell, -300, &mut out, 0.25))
        })?;
        assert_eq!(stream.download(&out)?, [1.0 + 2.0 + 0.5 + 40.0 - 300.0 + 0.25]);
    }
    Ok(())
}

#[test]
#[serial]
fn a_wrong_signature_or_name_shows_the_right_one() {
    assert_fails(MODULE.kernel::<(In<f64>,)>("weigh"), InvalidInput, &["weigh", "8 bytes at 8"]);
    assert_fails(
        MODULE.kernel::<(In<f64>, u32)>("weigh"),
        InvalidInput,
        &["8 bytes at 8", "4 bytes at 8"],
    );
    assert_fails(MODULE.kernel::<Weigh>("wiegh"), InvalidInput, &["wiegh", "\"weigh\""]);
}

#[test]
#[serial]
fn the_host_also_tells_the_classes_of_parameters_apart() -> Test {
    // SAFETY: the source holds device code only.
    let module = unsafe { host(32).load(&program("mix.hip", include_str!("../support/mix.hip"))) }?;
    assert_fails(
        module.kernel::<(u64, Out<u32>, u32)>("mix"),
        InvalidInput,
        &["const pointer", "integer"],
    );
    assert_fails(module.kernel::<(In<u32>, Out<u32>, f32)>("mix"), InvalidInput, &["float"]);
    let unwritten = module.kernel::<(In<u32>, In<u32>, u32)>("mix");
    assert_fails(unwritten, InvalidInput, &["parameter 2", "needs Out"]);
    let narrow = module.kernel::<(In<u16>, Out<u32>, u32)>("mix");
    assert_fails(narrow, InvalidInput, &["to 4-byte numbers", "to 2-byte numbers"]);
    let table = module.kernel::<(Table<u32>, Out<u32>, u32)>("mix");
    assert_fails(table, InvalidInput, &["to pointers to 4-byte numbers"]);
    module.kernel::<(In<u8>, Out<[u32; 4]>, u32)>("mix")?;
    Ok(())
}

#[test]
#[serial]
fn shapes_beyond_any_platforms_limits_are_refused() -> Test {
    let ([stream], kernel) = (streams(), MODULE.kernel::<Weigh>("weigh")?);
    let (x, mut out) = (device().alloc(3)?, device().alloc(1)?);
    let blocks = [
        Launch::new([1], [0]),
        Launch::new([1], [1025]),
        Launch::new([1; 2], [64, 32]),
        Launch::new([1; 3], [1, 1, 65]),
    ];
    let grids = [
        Launch::new([1, 65_536], [1, 1]),
        Launch::new([1 << 22], [1024]),
        Launch::linear(usize::MAX),
    ];
    for launch in blocks.into_iter().chain(grids) {
        // SAFETY: none of these runs.
        assert_fails(
            unsafe { stream.launch(&kernel, launch, (&x, &mut out)) },
            InvalidInput,
            &["weigh", "not"],
        );
    }
    Ok(())
}

#[test]
#[serial]
fn a_kernel_reports_its_resources() -> Test {
    let kernel = MODULE.kernel::<Weigh>("weigh")?;
    let (resources, blocks) = (kernel.resources(), kernel.occupancy(Launch::new([1], [256]))?);
    assert_eq!((resources.max_threads, resources.static_shared_bytes), (1024, 0));
    assert_eq!(resources.registers > 0, device().info().platform() != Platform::Host);
    assert!((1..=device().info().threads_per_multiprocessor() / 256).contains(&blocks), "{blocks}");
    Ok(())
}

#[test]
#[serial]
fn a_modules_variables_are_its_own_buffers_and_ordered_with_its_launches() -> Test {
    let [first, second] = streams();
    let (module, twin) = (load(), load());
    let (kernel, mut weights) =
        (module.kernel::<Weigh>("weigh")?, module.global::<f64>("weights")?);
    let (x, mut out) = (first.upload(&[1.0, 2.0, 3.0])?, device().alloc(1)?);
    let gate = gate(&first)?;
    first.copy_from_slice(&[1.0, 10.0, 100.0], &mut weights)?;
    // SAFETY: one thread reads three values and writes one.
    unsafe { second.launch(&kernel, Launch::new([1], [1]), (&x, &mut out)) }?;
    drop(gate);
    assert_eq!(first.download(&out)?, [321.0]);
    assert_eq!(first.download(&module.global::<u32>("launches")?)?, [101]);
    assert_eq!(first.download(&twin.global::<u32>("launches")?)?, [100]);
    assert_fails(module.global::<u64>("launches"), InvalidInput, &["4 bytes", "u64"]);
    assert_fails(module.global::<u8>("wieghts"), InvalidInput, &["\"weights\""]);
    assert_fails(
        first.copy(&module.global::<f64>("weights")?, &mut weights),
        InvalidInput,
        &["overlap"],
    );
    Ok(())
}
