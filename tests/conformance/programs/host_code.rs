//! Sources that hold host code too.

use crate::common::*;

pub(super) const LAUNCHER: &str = "\nvoid launch(double* out) { answer<<<1, 1>>>(out); }\n";

#[test]
#[serial]
fn a_source_with_its_launchers_and_main_runs_unedited() -> Test {
    let program = Program::new("whole.cu", include_str!("../language/headers/whole.hip"));
    // The four sizes are 24, 16, 56 and 8 bytes, as in the host code that nvcc would compile.
    assert_eq!(answer(&program.kernel("solver::scale<float>"), 1)?, 10_441_326.0);
    Ok(())
}

#[test]
#[serial]
fn statements_and_members_from_headers_and_macros_are_never_taken_for_host_code() -> Test {
    let source = "#define OPEN(name) __device__ double name() { double sum = 1;\n\
                  #define CLOSE return sum; }\n\
                  OPEN(first) int unnamed = sum += 20; CLOSE\n\
                  double plain(double x) { return x + 4000; }\n\
                  struct Cell {\n#include \"fields.h\"\n};\n\
                  __global__ void answer(double* out) {\n*out = plain(first()) + 10000 * sizeof(Cell);\n\
                  #include \"body.h\"\n}";
    let program = Program::new("parts.cu", source.to_owned() + LAUNCHER)
        .header("fields.h", "int unused, spare;")
        .header("body.h", "const double ignored = *out += 300;");
    assert_eq!(answer(&program, 1)?, 84_321.0);
    Ok(())
}

#[test]
#[serial]
fn a_mistake_in_device_code_is_reported_at_its_line_without_the_host_codes() {
    for (source, cause) in [
        (
            "std::string name() {\n return R\"(\n)\"; }\n__global__ void answer(double* out) { *out = absent; }",
            "absent",
        ),
        (
            "\n\n\nstatic_assert(sizeof(int) == 3, \"three\");\n__global__ void answer(double*) {}",
            "three",
        ),
        ("\n\n\n#include \"config.h\"\n__global__ void answer(double*) {}", "config.h"),
        (
            "\n\n\ndouble plain() { return absent; }\n__global__ void answer(double* out) { *out = plain(); }",
            "absent",
        ),
    ] {
        let error = answer(&Program::new("bad.cu", source.to_owned() + LAUNCHER), 1)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause) && !error.contains("<<<"), "{error}");
        assert!(error.contains("bad.cu:4") || error.contains("bad.cu(4)"), "{error}");
    }
}

#[test]
#[serial]
fn functions_that_the_compiler_rejects_go_if_no_kernel_calls_them() -> Test {
    let program = Program::new("rejected.cu", include_str!("../language/headers/rejected.hip"));
    assert_eq!(answer(&program, 1)?, 3524.0);
    Ok(())
}

#[test]
#[serial]
fn a_rejected_function_is_never_replaced_by_another_of_its_name() {
    for (wrong, cause) in [
        ("template <> BOTH double pick(double) { return absent; }", "absent"),
        ("BOTH double pick(duoble) { return 2; }", "duoble"),
        (
            "#include <boost/absent.hpp>\nBOOST_GPU_ENABLED double pick(double) { return 2; }",
            "boost/",
        ),
        // The C library has a function of this name.
        ("BOTH double j0(double) { return absent; }\n#define pick j0", "absent"),
        (
            "BOTH auto own(double) { return absent; }\n\
             template <class T> BOTH auto pick(T x, int) -> decltype(own(x)) { return 2; }\n\
             BOTH double pick(double, long) { return 3; }\n#define pick(x) pick(x, 0)",
            "absent",
        ),
        // A linker shows this one only by a mangled name.
        (
            "struct A {}; BOTH double operator-(A) { return absent; }\n#define pick(x) -A{}",
            "absent",
        ),
        // Nothing calls this one, but it is for the device alone.
        ("__device__ double spare() { return absent; }", "absent"),
    ] {
        let source = format!(
            "#define BOTH __host__ __device__\ntemplate <class T> BOTH double pick(T) {{ return 1; }}\n\
             {wrong}\n__global__ void answer(double* out) {{ *out = pick(*out); }}"
        );
        assert_fails(try_load(&Program::new("a.cu", source)), Compile, &[cause]);
    }
}

#[test]
#[serial]
fn types_and_variables_that_the_compiler_rejects_go_if_no_kernel_needs_them() -> Test {
    let program = Program::new("broken.cu", include_str!("../language/headers/broken.hip"));
    assert_eq!(answer(&program, 1)?, 1248.0);
    Ok(())
}

#[test]
#[serial]
fn a_rejected_type_or_variable_is_never_replaced_by_something_else() {
    for (wrong, value) in [
        ("using outer = absent;", "sizeof(outer)"),
        ("const double number = absent;", "number"),
        ("#define ALIAS(type) typedef type outer;\nALIAS(absent)", "sizeof(outer)"),
        ("#define CLASS(name) struct name { absent field; };\nCLASS(Made)", "sizeof(Made)"),
        ("struct A : Base { absent field; };", "pick(static_cast<A*>(nullptr))"),
        ("template <class> struct A : Base { absent field; };", "pick((A<int>*)nullptr)"),
        ("struct A { using real = absent; };", "pick_real<A>(0)"),
        (
            "template <class> struct A { using real = int; };\ntemplate <> struct A<int> { absent real; };",
            "pick_real<A<int>>(0)",
        ),
        (
            "template <class> struct A { static const int n; };\ntemplate <class T> const int A<T>::n = 1;\ntemplate <> const int A<int>::n = absent;",
            "A<int>::n",
        ),
    ] {
        let source = format!(
            "using outer = int; const double number = 1; struct Base {{}};\n\
             __device__ int pick(Base*) {{ return 1; }}\n__device__ int pick(void*) {{ return 2; }}\n\
             template <class T> __device__ int pick_real(typename T::real) {{ return 1; }}\n\
             template <class T> __device__ int pick_real(...) {{ return 2; }}\n\
             namespace inner {{\n{wrong}\n__device__ double get() {{ return {value}; }}\n}}\n\
             __global__ void answer(double* out) {{ *out = inner::get(); }}"
        );
        assert_fails(try_load(&Program::new("a.cu", source)), Compile, &["absent"]);
    }
}

#[test]
#[serial]
fn a_copy_of_a_host_library_goes_if_the_compiler_rejects_it() -> Test {
    let source = "#include \"lib/cereal/traits.hpp\"\n\
                  __global__ void answer(double* out) { *out = CEREAL_VERSION; }";
    let library = "#define CEREAL_VERSION 13\nnamespace cereal { static_assert(sizeof(std::absent)); struct Item; }\n\
        using value_type = cereal::Item;";
    let program = Program::new("a.cu", source).header("lib/cereal/traits.hpp", library);
    assert_eq!(answer(&program, 1)?, 13.0);
    // The folder's name alone does not make a file part of that library.
    let own = library.replace("cereal", "own");
    let program = Program::new("a.cu", source).header("lib/cereal/traits.hpp", own);
    assert_fails(answer(&program, 1), Compile, &["absent"]);
    Ok(())
}

#[test]
#[serial]
fn the_macros_of_nvcc_are_tried_before_a_function_is_cut() -> Test {
    let source = "#ifdef __NVCC__\n#define ROOT sqrtf\ntypedef float real;\n#else\ntypedef double real;\n#endif\n\
                  __host__ __device__ real len(real x, real y) { return ROOT(x * x + y * y); }\n\
                  __host__ __device__ real len(real x) { return x; }\n\
                  __global__ void answer(double* out) { *out = len(sizeof(real)); }";
    assert_eq!(answer(&Program::new("a.cu", source), 1)?, 4.0);
    Ok(())
}

#[test]
#[serial]
fn no_attempt_passes_for_an_old_gpu_or_hides_that_a_header_is_gone() {
    let source = "#include <Eigen/Absent>\nusing namespace Eigen;\n__global__ void answer(double* out) {\n\
                  #if !defined __CUDA_ARCH__ || __CUDA_ARCH__ >= 800\n*out = sizeof(Vector3d);\n#endif\n}";
    assert_fails(answer(&Program::new("a.cu", source), 1), Compile, &["Vector3d", "Eigen/Absent"]);
}

#[test]
#[serial]
fn a_kernel_that_is_not_named_may_use_what_is_not_there() -> Test {
    let source = "#include <cub/cub.cuh>\n__global__ void sum(cub::Absent* operation) {}\n\
                  __global__ void answer(double* out) { *out = 7; }";
    let program = Program::new("sums.cu", source.to_owned() + LAUNCHER);
    assert_eq!(answer(&program, 1)?, 7.0);
    assert_fails(try_load(&program.kernel("sum")), Compile, &["cub/cub.cuh"]);
    Ok(())
}

#[test]
#[serial]
fn what_is_left_out_changes_no_layout_and_no_call() -> Test {
    let (source, setup) =
        (include_str!("meanings.hip"), "#define COLUMNS 64\nint unused = rand();");
    let folder = folder_of(&[("meanings.cpp", source.as_bytes()), ("setup.h", setup.as_bytes())]);
    let flags = ["-std=c++17", "-fsyntax-only", "-DDEVICE=", "-DKERNEL=", "meanings.cpp"];
    finish(std::process::Command::new("c++").args(flags).current_dir(folder.path())).success();
    // The kernel has a variable called `launch`, so only the third attempt gets rid of that function.
    for launcher in [&LAUNCHER.replace("launch", "start"), LAUNCHER] {
        let program =
            Program::new("meanings.cu", source.to_owned() + launcher).header("setup.h", setup);
        assert_eq!(
            answer(&program.define("DEVICE", "__device__").define("KERNEL", "__global__"), 1)?,
            1.0
        );
    }
    Ok(())
}

#[test]
#[serial]
fn a_missing_header_that_could_change_a_kernel_is_an_error() {
    for (header, test) in [
        ("hdf5_settings.h", "defined WIDE"),
        ("gsl/absent.h", "defined GSL_VERSION"),
        ("gsl/absent.h", "GSL_IS_EVEN(2)"),
    ] {
        let source = format!(
            "#include \"{header}\"\n#if {test}\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n\
             __global__ void answer(double* out) {{ *out = VALUE; }}"
        );
        assert_fails(answer(&Program::new("a.cu", source), 1), Compile, &[header]);
    }
}

#[test]
#[serial]
fn concepts_and_consteval_functions_are_not_host_code() -> Test {
    // The host's `out` is left out only in the third attempt.
    let source = "template <class T> concept Wide = sizeof(T) == 8;\n\
                  consteval int seven() { return 7; }\nAbsent out;\n\
                  __global__ void answer(double* out) { *out = Wide<double> * seven(); }";
    let program = Program::new("wide.cu", source).flag(Platform::Host, "-std=c++20");
    assert_eq!(answer(&program, 1)?, 7.0);
    Ok(())
}

#[test]
#[serial]
fn a_missing_header_that_could_change_a_kernel_indirectly_is_an_error() {
    for choice in [
        "#if GSL_IS_EVEN(2)\n#define WIDE 1\n#endif",
        "#define WIDE (GSL_MAJOR_VERSION > 1)",
        "#if GSL_IS_EVEN(2)\n#include \"wide.h\"\n#endif",
        "#define WIDE 1\n#if GSL_IS_EVEN(2)\n#undef WIDE\n#endif",
    ] {
        let source = format!(
            "#include <gsl/absent.h>\n{choice}\n\
             __global__ void answer(double* out) {{\n#if WIDE\n*out = 1;\n#endif\n}}"
        );
        let program = Program::new("a.cu", source).header("wide.h", "#define WIDE 1");
        assert_fails(answer(&program, 1), Compile, &["gsl/absent.h"]);
    }
}

#[test]
#[serial]
fn an_error_gives_its_causes_with_and_without_the_macros_of_nvcc() {
    let source = "#if defined __CUDACC__ && !defined __GNUC_MINOR__\n#error first\n\
                  #elif defined __CUDACC__\n#error second\n#else\n#error first\n#endif";
    assert_fails(answer(&Program::new("a.cu", source), 1), Compile, &["first", "second"]);
}

#[test]
#[serial]
fn kernels_keep_thrusts_complex_numbers_and_hips_handles_when_the_rest_is_left_out() -> Test {
    let source = "#include <hip/hip_runtime.h>\n\
                  #include <thrust/absent.h>\n#include <thrust/complex.h>\n\
                  struct Field { hipStream_t stream; thrust::complex<double> value; };\n\
                  template <class T> __global__ void clear(T* x) { *x = 0; }\n\
                  __global__ void answer(double* out) { *out = sizeof(Field); }";
    let program = Program::new("field.hip", source).kernel("clear<thrust::complex<float>>");
    assert_eq!(answer(&program, 1)?, 32.0);
    Ok(())
}

#[test]
#[serial]
fn a_macro_that_instantiates_a_host_class_goes_but_one_that_specialises_stays() -> Test {
    let source = |more: &str| {
        let start = "#define INSTANTIATE(name) template class name<float>;\n\
            #define FACTORY(name) template <class T> void* name<T>::make() { return Absent(); }\n\
            template <class T> struct Solver : Missing { static void* make(); };\n\
            template <class T> struct Size { static constexpr int value = 4; };\n\
            FACTORY(Solver)\nINSTANTIATE(Solver)\n";
        let kernel = "\n__global__ void answer(double* out) { *out = Size<int*>::value; }";
        Program::new("a.cu", [start, more, kernel].concat())
    };
    assert_eq!(answer(&source(""), 1)?, 4.0);
    for specialisation in [
        "#define WIDE(T) template <> struct Size<T> : Wide {};\nWIDE(int*)",
        "#define WIDE(T) template <class T> struct Size<T*> : Wide {};\nWIDE(U)",
        "#define ANY(T, ...) template <class T> __VA_ARGS__;\nANY(U, struct Size<U*> : Wide {})",
    ] {
        assert_fails(answer(&source(specialisation), 1), Compile, &["a.cu"]);
    }
    Ok(())
}

#[test]
#[serial]
fn a_macro_that_gives_a_kernel_another_constant_or_overload_stays() -> Test {
    for (made, value) in [
        ("const int width<T*>(Missing::n)", "width<int*>"),
        ("Missing pick(T*)", "sizeof(pick(out))"),
        ("typename Missing<T>::type pick(T*)", "sizeof(pick(out))"),
    ] {
        let source = format!(
            "template <class T> const int width = 4;\ntemplate <class T> char pick(T);\n\
             #define MORE(T) template <class T> {made};\nMORE(U)\n\
             __global__ void answer(double* out) {{ *out = {value}; }}"
        );
        assert_fails(answer(&Program::new("a.cu", source), 1), Compile, &["MORE"]);
    }
    Ok(())
}

#[test]
#[serial]
fn a_return_with_no_value_excuses_no_other_mistake() -> Test {
    let source = "__device__ int one(int a) { if (!a) return; return 1; }\n\
                  __global__ void answer(double* out) { int* p = one(1); *out = !p; }";
    assert_fails(answer(&Program::new("a.cu", source), 1), Compile, &["a.cu"]);
    Ok(())
}

#[test]
#[serial]
fn a_kernel_whose_name_a_macro_makes_is_not_taken_for_a_spare_one() -> Test {
    for name in ["JOIN(ans, wer)", "RENAMED"] {
        let source = format!(
            "#define JOIN(a, b) a##b\n#define RENAMED JOIN(ans, wer)\n\
             __global__ void spare() {{ absent(); }}\n\
             __global__ void {name}(double* out) {{ *out = 7; }}"
        );
        assert_eq!(answer(&Program::new("a.cu", source), 1)?, 7.0);
    }
    Ok(())
}
