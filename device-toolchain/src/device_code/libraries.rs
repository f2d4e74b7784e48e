//! The libraries whose headers a program may include for its host code alone.
//!
//! Any other header that is missing stays an error, since its macros could change the kernels.

use std::collections::HashSet;

/// How the paths of each library's headers start, and how the names that it declares start. A path
/// in angle brackets is a whole one.
const LIBRARIES: &[(&str, &str)] = &[
    ("cublas hipblas rocblas", "cublas CUBLAS hipblas HIPBLAS rocblas"),
    ("cusparse hipsparse rocsparse", "cusparse CUSPARSE hipsparse HIPSPARSE rocsparse"),
    ("cusolver hipsolver rocsolver", "cusolver CUSOLVER hipsolver HIPSOLVER rocsolver"),
    ("cufftXt cufftw rocfft fftw3", "cufftXt cudaLibXt rocfft fftw"),
    ("curand hiprand rocrand", "curand CURAND hiprand HIPRAND rocrand"),
    ("cub/ hipcub/ rocprim/", "cub:: hipcub:: rocprim::"),
    ("thrust/", "thrust::"),
    ("nccl rccl", "nccl"),
    ("nvToolsExt nvtx3/ roctx roctracer/ nvml.h nvrtc.h hip/hiprtc.h", "nvtx roctx nvml nvrtc"),
    ("mpi.h mpi-ext.h", "MPI_"),
    ("omp.h", "omp_"),
    ("hdf5 H5 netcdf pnetcdf adios2", "H5:: H5T_ hid_t hsize_t nc_ NC_ adios2::"),
    ("cblas lapacke mkl gsl/", "cblas_ LAPACKE_ MKL_ gsl_ GSL_"),
    ("boost/", "boost:: BOOST_"),
    ("fmt/ spdlog/ gtest/", "fmt:: spdlog:: testing::"),
    ("yaml-cpp/ nlohmann/ libconfig libxml/ tinyxml", "YAML:: nlohmann:: libconfig:: tinyxml2::"),
    ("Python.h pybind11/ numpy/ mex.h", "Py_ PyObject pybind11:: npy_ mxArray"),
    ("GL/ GLFW/ cuda_gl_interop.h zlib.h png.h", "GLuint GLint GLfloat GL_"),
    ("sys/ dirent.h dlfcn.h err.h execinfo.h libgen.h sched.h semaphore.h termios.h", ""),
    ("experimental/ <source_location> <charconv> <codecvt> <execution> <shared_mutex>", ""),
    ("<bit> <compare> <concepts> <format> <numbers> <ranges> <span> <version>", ""),
    ("immintrin.h emmintrin.h xmmintrin.h pmmintrin.h x86intrin.h", "_mm __m128 __m256"),
];

/// Whether `word` is a name of the sort `pattern`, which is a start or a namespace.
fn fits(word: &str, pattern: &str) -> bool {
    pattern.strip_suffix("::").map_or_else(|| word.starts_with(pattern), |space| word == space)
}

pub(super) fn is_namespace(word: &str) -> bool {
    let mut patterns = LIBRARIES.iter().flat_map(|(_, names)| names.split_whitespace());
    patterns.any(|pattern| pattern.strip_suffix("::") == Some(word))
}

/// Tells whether a header is of a library that none of `words` belongs to.
pub(super) fn unused(words: &HashSet<&str>) -> impl Fn(&str) -> bool + use<> {
    let is_used = |pattern| words.iter().any(|word| fits(word, pattern));
    let unused = LIBRARIES.iter().filter(|(_, names)| !names.split_whitespace().any(is_used));
    let starts: Vec<_> = unused.flat_map(|(paths, _)| paths.split_whitespace()).collect();
    move |header| {
        starts.iter().any(|&start| header.starts_with(start) || start == format!("<{header}>"))
    }
}
