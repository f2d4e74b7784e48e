//! Kernels by their C++ names.

use crate::common::*;
use anydevice::Module;

fn run(module: &Module, name: &str) -> Result<f64> {
    let ([stream], mut out) = (streams(), device().alloc_pinned(1)?);
    let kernel = module.kernel::<(Out<f64>,)>(name)?;
    // SAFETY: each such kernel writes one value.
    unsafe { stream.launch(&kernel, Launch::new([1], [1]), (&mut out,)) }?;
    Ok(out.read()?[0])
}

#[test]
#[serial]
fn each_kind_of_name_runs_its_own_kernel() -> Test {
    let module = try_load(&named_program())?;
    let respelt = [(" ::sim :: flux<float,4 >", 404.0), ("scale( double * )", 10.0)];
    let wrong = NAMES.iter().chain(&respelt).filter_map(|&(name, expected)| {
        let found = run(&module, name).map_err(|error| error.to_string());
        (found != Ok(expected)).then(|| format!("{name}: {found:?}, not {expected}"))
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
    let [stream] = streams();
    for (name, expected) in COPIES.into_iter().zip([8.0, 9.0]) {
        let kernel = module.kernel::<(Out<f64>, Out<f64>, Out<f64>)>(name)?;
        let (mut a, mut b, mut c) = (stream.alloc(1)?, stream.alloc(1)?, stream.alloc(1)?);
        // SAFETY: it writes one value.
        unsafe { stream.launch(&kernel, Launch::new([1], [1]), (&mut a, &mut b, &mut c)) }?;
        assert_eq!(stream.download(&b)?, [expected], "{name}");
    }
    assert_fails(run(&module, "sim::flux<float, 5>"), InvalidInput, &["sim::flux<float, 4>"]);
    Ok(())
}

#[test]
#[serial]
fn a_wrong_name_is_shown_the_candidates() {
    for &(name, words) in WRONG_NAMES {
        let kind = if name == "checked<0>" { Compile } else { InvalidInput };
        assert_fails(try_load(&unnamed_program().kernel("sim::inside").kernel(name)), kind, words);
    }
    let injected = "checked<1>; __global__ void more() {} auto x = &checked<1>";
    assert_fails(try_load(&unnamed_program().kernel(injected)), InvalidInput, &["C++ name"]);
}

#[test]
#[serial]
fn a_kernel_is_found_in_whichever_source_defines_it() -> Test {
    let program = Program::new("first.hip", "template <int N> __global__ void count(double*);")
        .source(
            "second.hip",
            "#include \"count.h\"\nstatic __global__ void own(double* x) { *x = 1; }",
        )
        .header("count.h", "template <int N> __global__ void count(double* x) { *x = N; }");
    let module = try_load(&program.kernel("count<5>").kernel("own"))?;
    assert_eq!([run(&module, "count<5>")?, run(&module, "own")?], [5.0, 1.0]);
    Ok(())
}

#[test]
#[serial]
fn templates_and_local_kernels_have_dynamic_shared_memory() -> Test {
    let source = "template <class T> __device__ T* room() { extern __shared__ char raw[]; return (T*)raw; }
        template <class T> __device__ void swap(T* slots, double* out) {
            slots[threadIdx.x] = 1 + threadIdx.x;
            __syncthreads();
            out[threadIdx.x] = slots[1 - threadIdx.x];
        }
        __global__ void through_helper(double* out) { swap(room<double>(), out); }
        template <class T> __global__ void typed(double* out) { extern __shared__ T values[]; swap(values, out); }
        namespace { __global__ void local(double* out) { extern __shared__ int own[]; swap(own, out); } }";
    let names = ["through_helper", "typed<float>", "local"];
    let module =
        try_load(&names.into_iter().fold(Program::new("room.hip", source), Program::kernel))?;
    let [stream] = streams();
    for name in names {
        let (kernel, mut out) = (module.kernel::<(Out<f64>,)>(name)?, stream.alloc(2)?);
        // SAFETY: each of two threads writes one value, to shared memory and to the buffer.
        unsafe { stream.launch(&kernel, Launch::new([1], [2]).shared_bytes(16), (&mut out,)) }?;
        assert_eq!(stream.download(&out)?, [2.0, 1.0], "{name}");
    }
    Ok(())
}

#[test]
#[serial]
fn functions_without_a_device_qualifier_load() -> Test {
    assert_eq!(answer(&Program::new("host.hip", HOST_FUNCTIONS), 1)?, 6.0);
    Ok(())
}
