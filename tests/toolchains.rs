//! What the vendors' real compilers make of our sources. None of this needs a GPU.

mod support;

use device_algorithms::programs;
use device_toolchain::{Cache, Image, Program, Request, Target, recipe};
use object::{Object, ObjectSection, ObjectSymbol};
use std::collections::BTreeMap;
use std::process::Command;
use support::{Test, algebra_programs, finish, linked_program, program};

fn build(program: &Program, target: &str) -> device_toolchain::Result<Image> {
    // A change discards the embedded images.
    let program = program.clone().define("AT_RUN_TIME", 1);
    Request { cache: Cache::from_environment(), ..Request::new(target.parse().unwrap()) }
        .image(&program)
}

/// One program for each family, with the kernels of all its types. That saves parsing its headers.
fn builtins() -> impl Iterator<Item = (&'static str, Program)> {
    let mut families = BTreeMap::from([("the device API", device_api::internals::own_program())]);
    for (family, program) in programs::all() {
        let so_far = families.remove(family).unwrap_or_else(|| program.clone());
        let names = recipe(&program).kernels().map(String::from);
        families.insert(family, names.fold(so_far, Program::kernel));
    }
    let shapes =
        [[4, 4, 4], [84, 9, 84], [120, 40, 300]].map(|[m, n, k]| anydevice::Product::new(m, n, k));
    let specialised = Program::products(&shapes[1..2], &shapes);
    families.into_iter().chain([("product", specialised)])
}

fn disassemble(image: &Image) -> anyhow::Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, &image.bytes)?;
    Ok(finish(Command::new("llvm-objdump-19").arg("-d").arg(file.path())).success())
}

fn check_amd(target: &str) -> Test {
    let mut spilling = Vec::new();
    for (family, program) in builtins() {
        let image = build(&program, target)?;
        for kernel in &image.kernels {
            assert_eq!(kernel.warp_size as u32, image.target.warp_size(), "{}", kernel.name);
            if (kernel.spills, kernel.local_bytes) != (0, 0) {
                spilling.push(format!("{} of {family:?}", kernel.name));
            }
        }
        // A product asks for fused steps, and the others divide floats or integers in such steps.
        let fused = ["product", "debugging", "arrange", "permutation", "fold", "contraction"];
        let code = if fused.contains(&family) { String::new() } else { disassemble(&image)? };
        for word in
            code.split_whitespace().filter(|word| word.contains("_f32") || word.contains("_f64"))
        {
            assert!(
                !["fma", "mad", "mac", "atomic", "ds_"].iter().any(|part| word.contains(part)),
                "{word} in {family:?} on {target}"
            );
        }
        assert!(family != "batch" || !code.contains("flat_"), "on {target}");
        let elf = object::File::parse(&*image.bytes)?;
        for kernel in &image.kernels {
            // These four bits of a kernel's descriptor keep denormals, in and out, at every width.
            let descriptor = elf.symbol_by_name(&format!("{}.kd", kernel.symbol)).unwrap();
            let section = elf.section_by_index(descriptor.section_index().unwrap())?;
            assert_eq!(section.data_range(descriptor.address(), 64)?.unwrap()[50] & 0xf, 0xf);
        }
        assert!(!code.contains("s_denorm_mode") && !code.contains("s_setreg"));
    }
    assert!(spilling.is_empty(), "{spilling:#?} on {target}");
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
fn a_store_before_a_missing_return_stays_on_amd() -> Test {
    let source = "__device__ int set(int* x) { *x = 4; } __global__ void k(int* x) { set(x); }";
    for is_ahead_of_time in [false, true] {
        let request = Request { is_ahead_of_time, ..Request::new("gfx942".parse().unwrap()) };
        let image = request.image(&Program::new("k.cu", source))?;
        assert!(disassemble(&image)?.contains("global_store"));
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn a_target_that_a_compiler_does_not_know_is_an_error_and_no_crash() {
    for target in ["gfx950", "gfx1100:xnack-", "gfx900:sramecc+", "gfx1fff", "sm_50"] {
        let error = build(&device_api::internals::own_program(), target).unwrap_err();
        assert!(error.to_string().contains(target.trim_start_matches("sm_")), "{error}");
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
fn a_cubin_counts_as_writing_its_variables_only_if_its_code_can() -> Test {
    let declarations =
        "constexpr int n = 4; __constant__ int table[4]; __device__ int total, many[4];
        __device__ __noinline__ void bump(int* place) { ++*place; }";
    for (body, writes) in [
        ("*x = n + table[*x] + total + many[2]; printf(\"%d\", *x);", false),
        ("total = n;", true),
        ("many[*x] = 1;", true),
        ("atomicAdd(&total, 1);", true),
        ("bump(&total);", true),
        ("static int calls; *x = calls++;", true),
        ("static int* volatile place = &total; *place = 1;", true),
    ] {
        let source = format!("{declarations} __global__ void k(int* x) {{ {body} }}");
        for (target, is_ahead_of_time) in [("sm_80", false), ("sm_90", false), ("sm_90", true)] {
            let request = Request { is_ahead_of_time, ..Request::new(target.parse().unwrap()) };
            let image = request.image(&Program::new("k.hip", source.clone()))?;
            assert_eq!(image.writes_globals, writes, "{body} on {target}");
        }
    }
    let hidden = "static __device__ int calls; __global__ void k() { calls++; }";
    assert!(build(&Program::new("k.hip", hidden).source("other.hip", ""), "sm_90")?.writes_globals);
    Ok(())
}

/// Compiles each source of the language's table.
fn compile_the_language(target: &str, is_ahead_of_time: bool) -> Test {
    let table = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/language");
    let mut paths = Vec::new();
    for area in std::fs::read_dir(table)? {
        paths.extend(
            std::fs::read_dir(area?.path()).into_iter().flatten().flatten().map(|f| f.path()),
        );
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "hip"));
    assert!(!paths.is_empty());
    for path in paths {
        let program = Program::new(path.display().to_string(), std::fs::read_to_string(&path)?);
        let request = Request { is_ahead_of_time, ..Request::new(target.parse().unwrap()) };
        assert!(!request.image(&program)?.kernels.is_empty(), "{}", path.display());
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn nvrtc_compiles_the_whole_language() -> Test {
    compile_the_language("sm_80", false)
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn nvcc_compiles_the_whole_language() -> Test {
    compile_the_language("sm_90", true)
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn hiprtc_compiles_the_whole_language() -> Test {
    compile_the_language("gfx1100", false)
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn hipcc_compiles_the_whole_language() -> Test {
    compile_the_language("gfx942", true)
}

#[test]
#[ignore = "needs the toolchains, and Eigen and GLM in /usr/include: cargo xtask ci"]
fn every_compiler_takes_eigen_and_glm() -> Test {
    for (target, is_ahead_of_time) in
        [("sm_90", false), ("sm_90", true), ("gfx942", false), ("gfx942", true)]
    {
        let request = Request { is_ahead_of_time, ..Request::new(target.parse().unwrap()) };
        for program in algebra_programs() {
            assert!(request.image(&program)?.kernel("solve").is_some(), "{target}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn every_compiler_makes_a_kernel_and_a_signature_of_a_function() -> Test {
    use device_toolchain::image::Role::*;
    let program = Program::new("functions.hip", include_str!("conformance/functions.hip"));
    let program = program.function("sim::step<double>").function("place").function("mark");
    for (target, is_ahead_of_time) in
        [("sm_90", false), ("sm_90", true), ("gfx942", false), ("gfx1100", true)]
    {
        let image = Request { is_ahead_of_time, ..Request::new(target.parse().unwrap()) }
            .image(&program)?;
        let (_, place) = image.functions.iter().find(|(name, _)| name == "place").unwrap();
        let found: Vec<_> = place.iter().map(|operand| (operand.role, operand.bytes)).collect();
        assert_eq!(found, [(Index, 8), (Written, 12), (Read, 2), (Scalar, 1)], "{target}");
        assert!(!image.writes_globals && image.kernels.len() == 3, "{target}");
        for kernel in &image.kernels {
            assert_eq!(
                (kernel.local_bytes, kernel.overlaps),
                (0, target == "sm_90"),
                "{target}: {kernel:?}"
            );
        }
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

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn two_sources_link_for_both_vendors_through_hipcc_and_at_run_time() -> Test {
    for (target, is_ahead_of_time) in
        [("sm_90", true), ("sm_90", false), ("gfx942", true), ("gfx942", false)]
    {
        let request = Request { is_ahead_of_time, ..Request::new(target.parse().unwrap()) };
        assert_eq!(request.compiler()?.ends_with("hipcc"), is_ahead_of_time);
        let image = request.image(&linked_program())?;
        assert_eq!(
            image.kernels.iter().map(|kernel| &kernel.name).collect::<Vec<_>>(),
            ["answer", "second"]
        );
        assert_eq!(image.globals.iter().map(|global| &global.name).collect::<Vec<_>>(), ["calls"]);
        assert!(
            object::File::parse(&*image.bytes)?.section_by_name(".debug_line").is_some(),
            "{target}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn offline_compilers_take_the_whole_header_and_no_flag_reaches_their_shell() -> Test {
    let source =
        concat!(include_str!("conformance/standard.hip"), include_str!("conformance/simt.hip"));
    for target in ["sm_90a", "gfx90a:xnack-"] {
        let request = Request { is_ahead_of_time: true, ..Request::new(target.parse().unwrap()) };
        let odd =
            program("it's $(odd) ü.hip", source).define("TEXT", "\"a `b` $(c)\"").reproducible();
        assert_eq!(request.image(&odd)?.kernels.len(), 8);
        let error =
            request.image(&odd.flag(request.target.platform(), "-DX=$(touch x)")).unwrap_err();
        assert!(error.to_string().contains("through a shell"), "{error}");
    }
    Ok(())
}

/// Checks C++ names and a source tree with one of the vendors' compilers.
fn check_names_and_files(target: &str, is_ahead_of_time: bool) -> Test {
    let request = Request { is_ahead_of_time, ..Request::new(target.parse().unwrap()) };
    for program in [support::named_program(), support::named_program().source("more.hip", "")] {
        // An embedded or cached image is only bytes.
        let image = Image::parse(request.target.clone(), request.image(&program)?.bytes)?;
        let symbol = |name: &str| &image.kernel(name).unwrap_or_else(|| panic!("{name}")).symbol;
        // Two names have one symbol exactly if their kernels write the same number.
        for (one, first) in support::NAMES {
            for (other, second) in support::NAMES {
                assert_eq!(symbol(one) == symbol(other), first == second, "{one} and {other}");
            }
        }
        assert_eq!(symbol("sim::flux<real, WIDTH>"), "_ZN3sim4fluxIfLi4EEEvPd");
        let copies = ["_ZN3sim4copyEPNS_4CellEPdS1_", "_ZN3sim4copyEPNS_4CellEPdS2_"];
        assert_eq!(support::COPIES.map(symbol), copies);
        assert!(image.globals.iter().all(|global| !global.name.contains("anydevice")));
    }
    for &(name, words) in support::WRONG_NAMES {
        let error =
            request.image(&support::unnamed_program().kernel(name)).unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{name}: {error}");
    }
    request.image(&support::tree_program(support::tree().path()))?;
    // nvcc has no option that makes a function without `__device__` callable.
    if !(is_ahead_of_time && target.starts_with("sm_")) {
        request.image(&Program::new("host.hip", support::HOST_FUNCTIONS).kernel("answer"))?;
    }
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn nvrtc_takes_names_and_files() -> Test {
    check_names_and_files("sm_90", false)
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn nvcc_takes_names_and_files() -> Test {
    check_names_and_files("sm_80", true)
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn hiprtc_takes_names_and_files() -> Test {
    check_names_and_files("gfx942", false)
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn hiprtc_takes_a_constructor_with_no_qualifier_in_a_struct_of_vectors() -> Test {
    let source = "struct Body { float3 at; Body() {} }; __global__ void k(Body*) {}";
    build(&Program::new("body.cu", source).kernel("k"), "gfx942")?;
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn hiprtc_leaves_out_hundreds_of_rejected_overloads() -> Test {
    let overload =
        |n| format!("__host__ __device__ inline void put(char (&)[{n}]) {{ hipFree(0); }}\n");
    let source = String::from_iter((1..=300).map(overload))
        + "__device__ void put(int* x) { *x = 1; }\n__global__ void k(int* x) { put(x); }";
    assert!(build(&Program::new("k.hip", source), "gfx942")?.kernel("k").is_some());
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn hiprtc_makes_an_integer_of_a_mixed_min_unless_the_program_has_its_own() -> Test {
    let program = |own: &str, body: &str| {
        Program::new("k.cu", format!("{own}\n__global__ void k(int* x, int n) {{ {body} }}"))
    };
    for body in ["*x = ~min(n, blockDim.x);", "switch (min(n, blockDim.x)) { case 1: *x = 1; }"] {
        assert!(build(&program("", body), "gfx942")?.kernel("k").is_some());
    }
    let own = "template <class A, class B> __device__ A min(A a, B b) { return a; }";
    let both = program(own, "x[max(n, blockDim.x)] = min(n, 2L);");
    assert!(build(&both, "gfx942").unwrap_err().to_string().contains("ambiguous"));
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn hiprtc_defines_a_sized_extern_whose_other_declaration_is_left_out() -> Test {
    let header = "#define GET(i) x[i] = i; __syncthreads(); return x[3];
        __device__ inline int used(int i) { extern __shared__ int x[256]; GET(i) }
        __device__ inline int unused(int i) { extern __shared__ int x[256]; GET(i) }";
    let source = "#include \"a.h\"\n__global__ void k(int* i) { *i = used(*i); }";
    let image = build(&Program::new("k.cu", source).header("a.h", header), "gfx942")?;
    assert_eq!(image.kernel("k").unwrap().shared_bytes, 1024);
    Ok(())
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn hipcc_takes_names_and_files() -> Test {
    check_names_and_files("gfx1100", true)
}

/// Parses `image` with seeded damage. Any result will do, but a panic will not.
fn parse_damaged(image: &Image) {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(11), 0);
    for _ in 0..3000 {
        let mut bytes = image.bytes.clone();
        for _ in 0..rng.usize(1..40) {
            let index = rng.usize(..bytes.len());
            bytes[index] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
        }
        bytes.truncate(if rng.u8(..8) == 0 { rng.usize(..bytes.len()) } else { usize::MAX });
        refused += usize::from(Image::parse(image.target.clone(), bytes).is_err());
    }
    assert!((100..3000).contains(&refused), "{refused}");
}

#[test]
#[ignore = "needs the toolchains: cargo xtask ci"]
fn damaged_gpu_images_never_panic() -> Test {
    for target in ["sm_90", "gfx942"] {
        parse_damaged(&build(&device_api::internals::own_program(), target)?);
    }
    Ok(())
}

#[test]
fn damaged_host_images_and_target_lists_never_panic() -> Test {
    parse_damaged(
        &Request::new(Target::Host { warp_size: 32 })
            .image(&device_api::internals::own_program())?,
    );
    let pieces = [
        "gfx",
        "sm_",
        "9",
        "0",
        "a",
        "f",
        ".",
        ":",
        "xnack",
        "sramecc",
        "+",
        "-",
        "-real",
        ",",
        " ",
        "é",
        "host",
        "99999999999",
    ];
    let mut rng = fastrand::Rng::with_seed(12);
    for _ in 0..50_000 {
        let text: String = (0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        for target in Target::parse_list(&text).unwrap_or_default() {
            assert_eq!(target.to_string().parse(), Ok(target));
        }
    }
    Ok(())
}
