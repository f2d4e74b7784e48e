//! The standard headers, and the half, bfloat16 and complex types.

mod complex;
mod generators;
mod narrow;

use crate::common::*;
use anydevice::Module;
use std::sync::LazyLock;

const SOURCE: &str = include_str!("library.hip");

static LIBRARY: LazyLock<Module> =
    LazyLock::new(|| try_load(&program("library.hip", SOURCE)).unwrap());

static NARROW: LazyLock<Module> = LazyLock::new(|| {
    let names = ["half_table", "half_lanes", "bfloat16_table", "bfloat16_lanes"];
    let program = Program::new("narrow.hip", include_str!("narrow.hip")).reproducible();
    let names = names.into_iter().chain(["c_complex", "older_bfloat16"]);
    try_load(&names.fold(program, Program::kernel)).unwrap()
});

#[test]
#[serial]
fn every_listed_standard_header_can_be_included() -> Test {
    assert_eq!(answer(&Program::new("includes.hip", include_str!("includes.hip")), 1)?, 7.0);
    Ok(())
}

#[test]
#[serial]
fn the_standard_library_works_in_device_code() -> Test {
    let ([stream], kernel) = (streams(), LIBRARY.kernel::<(Out<u32>, i32)>("check")?);
    let count = SOURCE.matches("    CHECK(").count();
    let mut lines = stream.upload(&vec![0; count])?;
    // SAFETY: the kernel writes one value for each check.
    unsafe { stream.launch(&kernel, Launch::new([1], [1]), (&mut lines, 1)) }?;
    let failed = stream.download(&lines)?.into_iter().filter(|&line| line != 1);
    let text = |line: u32| match line {
        0 => "a check that did not run",
        _ => SOURCE.lines().nth(line as usize - 1).unwrap(),
    };
    assert_eq!(failed.map(text).collect::<Vec<_>>(), [""; 0]);
    Ok(())
}

#[test]
#[serial]
fn a_header_that_is_shared_with_host_code_compiles() -> Test {
    assert_eq!(answer(&Program::new("shared.hip", include_str!("shared.hip")), 1)?, 5.0);
    Ok(())
}

#[test]
#[serial]
fn a_source_that_needs_cpp20_gets_it() -> Test {
    let found = answer(&Program::new("newer.hip", include_str!("newer.hip")), 1)?;
    assert_eq!(found, 24.0 + std::f64::consts::TAU);
    // Only this header shows it, and the host code that uses it is left out.
    let source = "#include <span>\nstruct Point { int x, y; };\nvoid print(std::span<Absent>);\n\
                  __global__ void answer(double* out) { *out = Point(1, 2).y; }";
    assert_eq!(answer(&Program::new("point.cu", source), 1)?, 2.0);
    Ok(())
}

#[test]
#[serial]
fn a_source_that_expects_the_macros_and_friends_of_nvcc_runs() -> Test {
    assert_eq!(answer(&Program::new("hidden.hip", include_str!("hidden.hip")), 1)?, 363.0);
    Ok(())
}

#[test]
#[serial]
fn a_library_with_code_for_hip_does_not_keep_nvccs_macros_from_a_source() -> Test {
    let library = "#if defined(__HIP__) && defined(__CUDACC__)\n#error both\n#endif\n\
                   #if CUDA_VERSION == 13000\n#define VALUE 3\n#else\n#define VALUE 1\n#endif\n\
                   namespace Eigen { struct Three { int value = VALUE; }; }";
    let source = "#include \"library.h\"\n#ifndef __CUDACC__\n#error for CUDA\n#endif\n\
                  using namespace Eigen;\n\
                  __global__ void answer(double* out) { *out = Three().value; }\n\
                  void launch(double* out) { answer<<<1, 1>>>(out); }";
    let program = Program::new("a.cu", source).header("library.h", library);
    assert_eq!(answer(&program.define("CUDA_VERSION", 13000), 1)?, 3.0);
    Ok(())
}

#[test]
#[serial]
fn the_functions_for_half_hide_no_others_in_the_unnamed_namespace() -> Test {
    assert_eq!(answer(&Program::new("unnamed.hip", include_str!("unnamed.hip")), 1)?, 2368.5);
    Ok(())
}

#[test]
#[serial]
fn a_programs_macros_do_not_reach_into_our_headers() -> Test {
    let source = include_str!("macros.hip");
    assert_eq!(answer(&Program::new("macros.cu", source).define("It", "?"), 1)?, 65_423.0);
    Ok(())
}

#[test]
#[serial]
fn a_source_with_the_extensions_of_nvcc_runs() -> Test {
    let program = Program::new("extensions.cu", include_str!("extensions.hip"));
    assert_eq!(answer(&program, 1)?, 522_678_894_351_637.0);
    Ok(())
}

#[test]
#[serial]
fn a_source_that_nvcc_only_warns_of_runs() -> Test {
    assert_eq!(answer(&Program::new("sloppy.cu", include_str!("sloppy.hip")), 1)?, 835_436.0);
    Ok(())
}

#[test]
#[serial]
fn a_function_whose_return_is_missing_still_returns() -> Test {
    let source = "__device__ int add(double* sum, int value) { *sum += value; }\n\
                  __global__ void answer(double* out) { add(out, 4); add(out, 30); *out *= 2; }";
    assert_eq!(answer(&Program::new("sums.cu", source), 1)?, 68.0);
    Ok(())
}

#[test]
#[serial]
fn shared_variables_and_indices_work_in_the_forms_that_nvcc_takes() -> Test {
    let program = Program::new("declarations.cu", include_str!("declarations.hip"));
    assert_eq!(answer(&program, 2)?, 89_876_543.0);
    Ok(())
}

#[test]
#[serial]
fn a_macro_may_make_a_class_whose_host_functions_throw() -> Test {
    let source = include_str!("throwing.hip");
    assert_eq!(answer(&Program::new("throwing.cu", source), 1)?, 42.0);
    Ok(())
}

#[test]
#[serial]
fn a_struct_with_fields_of_the_host_has_its_size() -> Test {
    let bytes = 16 + 16 + 520 + 512 + 528 + 5000 + 2504 + 8 + 8 + 16 + 8 + 8 + 8 + 16 + 8;
    let found = answer(&Program::new("fields.cu", include_str!("fields.hip")), 1)?;
    assert_eq!(found, f64::from(10 * bytes + 1));
    Ok(())
}

#[test]
#[serial]
fn thrusts_random_numbers_pointers_and_sequential_algorithms_work_in_kernels() -> Test {
    // The C++ standard gives the 10,000th word of each engine. The next four come from the engine's
    // first three words, and the normal ones from Python's `statistics.NormalDist`.
    let random = [
        399_268_537.0,
        1_043_618_065.0,
        2.000_089_909_881_437_3,
        9.0,
        1.513_699_431_178_980_9,
        -4.080_414_793_890_331_5,
    ];
    let others = [2, 1, 1, 4, 4, 9, 1, 3, 1, 3, 8, -2, 40].map(f64::from);
    let module = try_load(&program("thrust.cu", include_str!("thrust.hip")))?;
    let ([stream], kernel) = (streams(), module.kernel::<(Out<f64>,)>("table")?);
    let mut out = stream.upload(&vec![0.0; random.len() + others.len()])?;
    // SAFETY: the kernel writes that many values.
    unsafe { stream.launch(&kernel, Launch::new([1], [1]), (&mut out,)) }?;
    for (found, expected) in stream.download(&out)?.into_iter().zip(random.iter().chain(&others)) {
        assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
    }
    Ok(())
}
