//! The libraries whose headers a program may include for its host code alone.
//!
//! Any other header that is missing stays an error, since its macros could change the kernels.

/// Each library's headers, where one that ends in a slash is a folder of them. Then how the names
/// that it declares start, where one that ends in `::` is a namespace.
const LIBRARIES: &[(&str, &str)] = &[
    ("cublas.h cublas_v2.h cublasLt.h", "cublas CUBLAS_"),
    ("hipblas.h hipblas/ rocblas.h rocblas/", "hipblas HIPBLAS_ rocblas"),
    ("cusparse.h cusparse_v2.h cusolverDn.h cusolverSp.h", "cusparse CUSPARSE_ cusolver CUSOLVER_"),
    ("hipsparse/ rocsparse/ hipsolver/ rocsolver/", "hipsparse rocsparse hipsolver rocsolver"),
    ("cufftXt.h cufftw.h rocfft/ fftw3.h fftw3-mpi.h", "cufftXt cudaLibXt rocfft fftw FFTW_"),
    ("curand_mtgp32_host.h curand_mtgp32dc_p_11213.h rocrand/", "curandStateMtgp mtgp32 rocrand"),
    ("cub/ hipcub/ rocprim/", "cub:: hipcub:: rocprim:: CUB_VERSION"),
    ("thrust/", "thrust:: THRUST_"),
    ("cusp/", "cusp:: CUSP_"),
    ("helper_cuda.h helper_functions.h helper_string.h helper_timer.h", "checkCudaErrors sdk"),
    ("nccl.h rccl.h rccl/", "nccl NCCL_"),
    ("nvToolsExt.h nvtx3/ roctx.h roctracer/", "nvtx roctx"),
    ("nvml.h nvrtc.h hip/hiprtc.h", "nvml nvrtc hiprtc"),
    ("mpi.h mpi-ext.h", "MPI_ MPIX_ OPEN_MPI OMPI_ MPICH"),
    ("omp.h", "omp_"),
    ("hdf5.h hdf5_hl.h H5Cpp.h", "H5:: H5_ H5T_ hid_t hsize_t"),
    ("netcdf.h pnetcdf.h adios2.h", "nc_type NC_ adios2::"),
    ("cblas.h lapacke.h mkl.h gsl/", "cblas_ LAPACKE_ MKL_ gsl_ GSL_"),
    ("boost/", "boost:: BOOST_"),
    ("cereal/", "cereal:: CEREAL_"),
    ("fmt/ spdlog/ gtest/", "fmt:: FMT_ spdlog:: testing::"),
    ("yaml-cpp/ nlohmann/ libconfig.h libxml/ tinyxml2.h", "YAML:: nlohmann:: tinyxml2::"),
    ("Python.h pybind11/ numpy/ mex.h", "Py_ PY_ PyObject pybind11:: npy_ NPY_ mxArray"),
    ("GL/ GLFW/ cuda_gl_interop.h zlib.h png.h", "GLuint GLint GLfloat GL_ ZLIB_ PNG_"),
    ("immintrin.h emmintrin.h xmmintrin.h pmmintrin.h x86intrin.h", "_mm _MM_ __m128 __m256"),
    ("sys/file.h sys/ioctl.h sys/mman.h sys/resource.h sys/socket.h sys/sysinfo.h", ""),
    ("sys/timeb.h sys/times.h sys/utsname.h sys/wait.h", ""),
    ("dirent.h dlfcn.h err.h execinfo.h libgen.h sched.h semaphore.h termios.h", ""),
    ("cxxabi.h", "abi:: __cxa_"),
    ("charconv codecvt execution shared_mutex experimental/filesystem", "__cpp_lib_"),
    ("csetjmp cwctype forward_list memory_resource ratio streambuf typeindex", "__cpp_lib_"),
    ("bit format ranges span version", "__cpp_lib_"),
    ("source_location experimental/source_location", "__cpp_lib_"),
];

/// The one header of these libraries that kernels have, and the names that it declares.
const THRUST_COMPLEX: (&str, &str) = (
    "thrust/complex.h",
    "complex abs arg norm conj polar pow exp log log10 sqrt sin cos tan sinh cosh tanh",
);

/// `words`, without the `thrust` of each name that its header of complex numbers declares.
pub(super) fn apart_from_complex<'a>(words: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let is_complex = |at: usize| match words[at..] {
        ["thrust", "::", name, ..] => THRUST_COMPLEX.1.split_whitespace().any(|one| one == name),
        _ => false,
    };
    (0..words.len()).filter(move |&at| !is_complex(at)).map(|at| words[at])
}

/// Whether `word` is a name of the sort `pattern`.
fn fits(word: &str, pattern: &str) -> bool {
    pattern.strip_suffix("::").map_or_else(|| word.starts_with(pattern), |space| word == space)
}

pub(super) fn is_namespace(word: &str) -> bool {
    let mut patterns = LIBRARIES.iter().flat_map(|(_, names)| names.split_whitespace());
    patterns.any(|pattern| pattern.strip_suffix("::") == Some(word))
}

/// The libraries that a program's device code does not use.
pub(super) struct Unused(Vec<(&'static str, &'static str)>);

impl Unused {
    /// Those that none of `words` belongs to.
    pub fn by(words: &[&str]) -> Self {
        let is_used = |pattern| words.iter().any(|word| fits(word, pattern));
        let unused = LIBRARIES.iter().filter(|(_, names)| !names.split_whitespace().any(is_used));
        Self(unused.copied().collect())
    }

    pub fn has_header(&self, header: &str) -> bool {
        let mut paths = self.0.iter().flat_map(|(paths, _)| paths.split_whitespace());
        header != THRUST_COMPLEX.0
            && paths.any(|path| header == path || (path.ends_with('/') && header.starts_with(path)))
    }

    pub fn has_name(&self, word: &str) -> bool {
        self.0.iter().flat_map(|(_, names)| names.split_whitespace()).any(|name| fits(word, name))
    }
}
