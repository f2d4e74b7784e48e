//! What the vendors' real compilers make of our sources. None of this needs a GPU.

mod support;

use device_algorithms::programs::Family;
use device_toolchain::{Driver, Error, Image, Program, compile};
use object::{Object, ObjectSection, ObjectSymbol};
use std::process::Command;
use support::{Test, finish, program};

fn build(program: &Program, target: &str) -> device_toolchain::Result<Image> {
    compile(program, &target.parse().unwrap(), &Driver::default())
}

fn builtins() -> impl Iterator<Item = (Option<Family>, Program)> {
    let algorithms = Family::all().map(|(family, element)| (Some(family), family.program(element)));
    algorithms.chain([(None, device_api::internals::own_program())])
}

fn disassemble(image: &Image) -> anyhow::Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, &image.bytes)?;
    Ok(finish(Command::new("llvm-objdump-19").arg("-d").arg(file.path())).success())
}

fn check_amd(target: &str) -> Test {
    for (family, program) in builtins() {
        let image = build(&program, target)?;
        for kernel in &image.kernels {
            let found = (kernel.spills, kernel.local_bytes, kernel.warp_size as u32);
            assert_eq!(
                found,
                (0, 0, image.target.warp_size()),
                "{} of {family:?} on {target}",
                kernel.name
            );
        }
        // A comparison divides, which takes fused steps to round correctly.
        let code =
            if family == Some(Family::Debugging) { String::new() } else { disassemble(&image)? };
        for word in
            code.split_whitespace().filter(|word| word.contains("_f32") || word.contains("_f64"))
        {
            assert!(
                !["fma", "mad", "mac", "atomic", "ds_"].iter().any(|part| word.contains(part)),
                "{word} in {family:?} on {target}"
            );
        }
        let elf = object::File::parse(&*image.bytes)?;
        for kernel in &image.kernels {
            // These four bits of a kernel's descriptor keep denormals, in and out, at every width.
            let descriptor = elf.symbol_by_name(&format!("{}.kd", kernel.name)).unwrap();
            let section = elf.section_by_index(descriptor.section_index().unwrap())?;
            assert_eq!(section.data_range(descriptor.address(), 64)?.unwrap()[50] & 0xf, 0xf);
        }
        assert!(!code.contains("s_denorm_mode") && !code.contains("s_setreg"));
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn builtins_are_lean_and_reproducible_on_gfx90a() -> Test {
    check_amd("gfx90a")
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn builtins_are_lean_and_reproducible_on_gfx942() -> Test {
    check_amd("gfx942")
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn builtins_are_lean_and_reproducible_on_gfx1100() -> Test {
    check_amd("gfx1100")
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn the_check_for_contraction_sees_it_in_a_program_that_allows_it() -> Test {
    let source = "extern \"C\" __global__ void fuse(double* x) { x[0] = x[1] * x[2] + x[3]; }";
    assert!(disassemble(&build(&program("fuse.hip", source), "gfx942")?)?.contains("v_fma"));
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn a_target_that_a_compiler_does_not_know_is_an_error_and_no_crash() {
    for target in ["gfx950", "gfx1100:xnack-", "gfx900:sramecc+", "gfx1fff", "sm_50"] {
        let error = build(&device_api::internals::own_program(), target).unwrap_err();
        assert!(matches!(&error, Error::Unavailable(text) if text.contains(target)), "{error}");
    }
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn nvrtc_compiles_the_builtins_without_spills() -> Test {
    for (family, program) in builtins() {
        let image = build(&program, "sm_90")?;
        for kernel in image.kernels {
            assert!(kernel.registers > 0 && kernel.local_bytes == 0, "{kernel:?} of {family:?}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn the_conformance_kernels_compile_for_both_vendors_with_only_their_own_variables() -> Test {
    let sources = [
        (include_str!("conformance/kernels.hip"), &["launches", "weights"][..]),
        (include_str!("conformance/simt.hip"), &[]),
        (include_str!("conformance/standard.hip"), &[]),
    ];
    for ((source, variables), target) in
        sources.into_iter().flat_map(|source| [(source, "sm_80"), (source, "gfx1100")])
    {
        let mut found: Vec<_> = build(&program("test.hip", source), target)?
            .globals
            .into_iter()
            .map(|global| global.name)
            .collect();
        found.sort();
        assert_eq!(found, variables, "{target}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn a_gpu_newer_than_nvrtc_gets_ptx() -> Test {
    let image = build(&device_api::internals::own_program(), "sm_250")?;
    assert!(String::from_utf8_lossy(&image.bytes).contains(".entry wait_word"));
    Ok(())
}
