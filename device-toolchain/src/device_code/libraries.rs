//! The libraries whose headers a program may include for its host code alone.
//!
//! Any other header that is missing stays an error, since its macros could change the kernels.

use crate::messages::{Complaint, complaints};
use std::collections::HashSet;

/// Each library's headers, where one that ends in a slash is a folder of them, and one that ends in a
/// star is how their names start. Then how the names that it declares start, where one that ends in
/// `::` is a namespace.
const LIBRARIES: &[(&str, &str)] = &[
    // The vendors' libraries and tools.
    ("cublas.h cublas_api.h cublas_v2.h cublasLt.h cublasXt.h", "cublas CUBLAS_"),
    ("hipblas.h hipblas/ hipblaslt/ rocblas.h rocblas/", "hipblas HIPBLAS_ rocblas"),
    ("cusparse.h cusparse_v2.h", "cusparse CUSPARSE_"),
    ("cusolverDn.h cusolverSp* cusolverMg.h cusolverRf.h cusolver_common.h", "cusolver CUSOLVER_"),
    ("hipsparse.h hipsparse/ rocsparse.h rocsparse/", "hipsparse rocsparse"),
    ("hipsolver.h hipsolver/ rocsolver.h rocsolver/", "hipsolver rocsolver"),
    (
        "cudss.h cutensor.h cudnn.h amgx_c.h amgx_config.h",
        "cudss CUDSS_ cutensor CUTENSOR_ cudnn CUDNN_ AMGX_",
    ),
    ("cufftXt.h cufftMp.h cufftw.h rocfft.h rocfft/", "cufftXt cudaLibXt rocfft fftw FFTW_"),
    ("curand_mtgp32*", "curandStateMtgp mtgp32"),
    ("curand_mrg32k3a.h curand_philox4x32_x.h curand_normal.h curand_uniform.h", ""),
    ("rocrand/", "rocrand"),
    ("npp.h nppi.h npps.h nvjpeg.h", "Npp npp nvjpeg"),
    ("nvfunctional", "nvstd::"),
    ("mma.h", "nvcuda::"),
    ("cub/ hipcub/ rocprim/", "cub:: hipcub:: rocprim:: CUB_VERSION"),
    ("thrust/", "thrust:: THRUST_"),
    ("cuda/std/ cuda/functional", "cuda:: _LIBCUDACXX_ CCCL_"),
    ("cuda/atomic cuda/barrier cuda/pipeline cuda/semaphore cuda/annotated_ptr", "cuda::"),
    (
        "cuda_pipeline.h cuda_awbarrier.h cooperative_groups/memcpy_async.h",
        "__pipeline_ memcpy_async",
    ),
    ("cusp/", "cusp:: CUSP_"),
    ("helper_cuda.h helper_functions.h helper_string.h helper_timer.h", "checkCudaErrors sdk"),
    ("helper_gl.h helper_cuda_gl.h helper_image.h cutil.h cutil_inline.h", "sdk cutil CUT_"),
    ("nccl.h rccl.h rccl/", "nccl NCCL_"),
    ("nvToolsExt.h nvToolsExtCuda.h nvToolsExtCudaRt.h nvtx3/", "nvtx NVTX_"),
    ("roctx.h roctracer/ rocprofiler-sdk-roctx/", "roctx"),
    ("nvml.h nvrtc.h hip/hiprtc.h rocm_smi/ cupti.h", "nvml nvrtc hiprtc rsmi_ cupti CUpti"),
    ("optix.h optix_stubs.h optix_function_table_definition.h", "optix Optix OPTIX_"),
    // The parts of the vendors' runtimes that give kernels nothing beyond the language.
    ("cudaProfiler.h cuda_occupancy.h cuda_device_runtime_api.h common_functions.h", ""),
    ("driver_types.h driver_functions.h device_types.h host_defines.h crt/host_defines.h", ""),
    ("texture_types.h cuda_texture_types.h texture_fetch_functions.h channel_descriptor.h", ""),
    ("sm_20_intrinsics.h sm_30_intrinsics.h sm_32_intrinsics.h sm_35_intrinsics.h", ""),
    ("sm_20_atomic_functions.h sm_60_atomic_functions.h device_double_functions.h", ""),
    ("library_types.h host_config.h crt/host_config.h cuda_surface_types.h surface_types.h", ""),
    ("surface_functions.h surface_indirect_functions.h texture_indirect_functions.h", ""),
    ("hip/hip_ext.h hip/hip_profile.h hip/hip_version.h hip/driver_types.h", ""),
    // Parallel runtimes.
    ("mpi.h mpi-ext.h", "MPI_ MPIX_ OPEN_MPI OMPI_ MPICH"),
    ("omp.h openacc.h tbb/ oneapi/tbb/", "omp_ acc_device_ tbb:: TBB_"),
    ("hwloc.h numa.h papi.h", "hwloc_ HWLOC_ numa_ PAPI_"),
    // Numerical libraries.
    ("cblas.h lapacke.h mkl.h mkl_cblas.h mkl_lapacke.h", "cblas_ LAPACKE_ lapack_ MKL_"),
    ("fftw3.h fftw3-mpi.h", "fftw FFTW_"),
    ("gsl/", "gsl_ GSL_"),
    ("magma.h magma_*", "magma MAGMA_"),
    ("petsc.h petscsys.h petscvec.h petscmat.h petscksp.h petscdmda.h", "Petsc PETSC_"),
    ("HYPRE.h HYPRE_krylov.h HYPRE_parcsr_ls.h HYPRE_struct_ls.h", "HYPRE_"),
    ("sundials/ cvode/ arkode/ nvector/ sunlinsol/ sunmatrix/", "SUN N_Vector sunreal realtype"),
    ("metis.h parmetis.h", "METIS_ ParMETIS_ IDXTYPEWIDTH REALTYPEWIDTH"),
    ("Eigen/ eigen3/ unsupported/Eigen/", "Eigen:: EIGEN_"),
    ("spglib.h", "spg_ Spglib SPGLIB_"),
    ("torch/ ATen/ c10/", "torch:: at:: c10:: TORCH_ AT_ C10_"),
    ("armadillo", "arma:: ARMA_"),
    ("xtensor/ xtensor.hpp xtensor-blas/ xtl/", "xt:: xtl:: XTENSOR_"),
    // File formats.
    ("hdf5.h hdf5_hl.h H5* highfive/", "H5:: H5_ H5T_ hid_t hsize_t HighFive::"),
    ("netcdf netcdf.h netcdf_meta.h netcdf_par.h netcdfcpp.h pnetcdf.h", "nc_type NC_ netCDF::"),
    ("adios2.h openPMD/ silo.h", "adios2:: ADIOS2_ openPMD:: DBfile SILO_"),
    ("cgnslib.h pcgnslib.h", "cgsize_t CG_ CGNS_"),
    ("gdal.h gdal_priv.h cpl_conv.h ogr_api.h ogr_spatialref.h ogrsf_frmts.h", "GDAL CPL OGR"),
    ("fitsio.h matio.h tiffio.h jpeglib.h png.h", "fitsfile matvar_t TIFF JPEG_ PNG_"),
    ("zlib.h zstd.h bzlib.h", "ZLIB_ ZSTD_ BZ_"),
    (
        "yaml-cpp/ nlohmann/ json.hpp nlohmann_json.hpp json/json.h rapidjson/",
        "YAML:: nlohmann:: Json:: rapidjson::",
    ),
    ("libxml/ tinyxml2.h pugixml.hpp", "LIBXML_ tinyxml2:: pugi::"),
    ("libconfig.h libconfig.h++ toml.hpp toml++/", "libconfig:: toml::"),
    // General libraries, other languages and graphics.
    ("boost/", "boost:: BOOST_"),
    ("cereal/ google/protobuf/", "cereal:: CEREAL_ protobuf:: PROTOBUF_"),
    ("fmt/ spdlog/ glog/ gflags/", "fmt:: FMT_ spdlog:: google:: gflags::"),
    (
        "gtest/ catch2/ doctest/ doctest.h nanobench.h CLI/ cxxopts.hpp",
        "testing:: Catch:: CLI:: cxxopts::",
    ),
    ("Python.h pybind11/ nanobind/ numpy/", "Py_ PY_ PyObject pybind11:: nanobind:: npy_ NPY_"),
    ("mex.h gpu/mxGPUArray.h lua.h lua.hpp", "mxArray mxGPU mwSize lua_ LUA_"),
    ("GL/ gl/ GLUT/ OpenGL/ GLFW/ glad/ glew.h freeglut.h cuda_gl_interop.h cudaGL.h", "GL_ GLFW"),
    ("SDL* vulkan/ X11/ raylib.h", "SDL_ Vk VK_"),
    ("SFML/", "sf::"),
    ("imgui* implot.h backends/imgui*", "ImGui ImVec IMGUI_"),
    ("vtk*", "vtk VTK_"),
    ("opencv2/", "cv:: CV_"),
    ("stb_image.h stb_image_write.h stb/ lodepng.h", "stbi_ lodepng"),
    ("assimp/ tiny_obj_loader.h", "aiScene aiMesh Assimp:: tinyobj::"),
    // The processor, the system and the standard library.
    ("immintrin.h emmintrin.h xmmintrin.h pmmintrin.h x86intrin.h", "_mm _MM_ __m128 __m256"),
    ("cpuid.h", "__cpuid __get_cpuid"),
    ("sys/file.h sys/ioctl.h sys/mman.h sys/resource.h sys/socket.h sys/sysinfo.h", ""),
    ("sys/errno.h sys/ipc.h sys/shm.h sys/statvfs.h sys/syscall.h", ""),
    ("sys/timeb.h sys/times.h sys/utsname.h sys/wait.h arpa/inet.h netdb.h netinet/", ""),
    ("sys/dir.h sys/fcntl.h sys/param.h sys/select.h sys/signal.h sys/uio.h sys/unistd.h", ""),
    ("argp.h ftw.h regex.h sys/vfs.h linux/limits.h parallel/algorithm strstream", ""),
    ("dirent.h dlfcn.h err.h execinfo.h libgen.h sched.h semaphore.h termios.h", ""),
    ("alloca.h fnmatch.h glob.h poll.h pwd.h setjmp.h syslog.h wctype.h", ""),
    ("windows.h Windows.h conio.h direct.h io.h process.h tchar.h", "DWORD WINAPI"),
    ("cxxabi.h", "abi:: __cxa_"),
    ("charconv codecvt execution shared_mutex experimental/filesystem", ""),
    ("ciso646 csetjmp cstdbool cwctype forward_list memory_resource ratio", ""),
    ("scoped_allocator streambuf typeindex", ""),
    ("barrier bit format latch ranges semaphore span syncstream version", ""),
    ("source_location experimental/source_location", ""),
];

/// The libraries that anydevice has a substitute for. Each name is a namespace and a folder.
const SUBSTITUTED: &[&str] = &["thrust", "cub", "hipcub", "cuda"];

/// The one header of these libraries that every compiler is given under its own name.
const THRUST_COMPLEX: &str = "thrust/complex.h";

/// Whether `word` belongs to a library and means something in its substitute too.
pub(super) fn is_substituted(word: &str) -> bool {
    let macros = ["THRUST_VERSION", "THRUST_DEVICE_SYSTEM", "THRUST_NAMESPACE_", "CUB_VERSION"];
    SUBSTITUTED.contains(&word) || macros.iter().any(|start| word.starts_with(start))
}

/// The directive that takes the place of the `#include` of a missing library's `header`.
pub(super) fn substitute(header: &str) -> String {
    let folder = header.split('/').next().filter(|folder| SUBSTITUTED.contains(folder));
    folder.map(|folder| format!("#include <anydevice/library/{folder}.h>")).unwrap_or_default()
}

/// Whether `word` is a name of the sort `pattern`.
fn fits(word: &str, pattern: &str) -> bool {
    pattern.strip_suffix("::").map_or_else(|| word.starts_with(pattern), |space| word == space)
}

pub(super) fn is_namespace(word: &str) -> bool {
    let mut patterns = LIBRARIES.iter().flat_map(|(_, names)| names.split_whitespace());
    patterns.any(|pattern| pattern.strip_suffix("::") == Some(word))
}

/// The library that a file of the program is a copy from: it has the name of that library's header or
/// is in a folder of its name, and opens its namespace, which is among the file's `namespaces`.
pub(super) fn copied_library(path: &str, namespaces: &HashSet<&str>) -> Option<&'static str> {
    let is_named = |paths: &str| path.split_inclusive('/').any(|part| is_among(part, paths));
    let opens = |name: &str| name.strip_suffix("::").is_some_and(|name| namespaces.contains(name));
    let mut candidates = LIBRARIES.iter().filter(|(paths, _)| is_named(paths));
    candidates.find(|(_, names)| names.split_whitespace().any(opens)).map(|(paths, _)| *paths)
}

/// Whether `header` is one of a library's `paths`.
fn is_among(header: &str, paths: &str) -> bool {
    let fits = |path: &str| {
        header == path
            || (path.ends_with(['/', '*']) && header.starts_with(path.trim_end_matches('*')))
    };
    header != THRUST_COMPLEX && paths.split_whitespace().any(fits)
}

/// Some of the libraries.
pub(super) struct Libraries(Vec<(&'static str, &'static str)>);

impl Libraries {
    pub fn all() -> Self {
        Self(LIBRARIES.to_vec())
    }

    /// Those whose headers a compiler has not found.
    pub fn missing_from(log: &str) -> Self {
        let lines = complaints(log).into_iter().filter(Complaint::is_about_a_missing_file);
        let headers =
            Vec::from_iter(lines.flat_map(|line| line.text.split([' ', '"', '\'', ':']).skip(1)));
        let has_one = |paths| headers.iter().any(|header| is_among(header, paths));
        Self(LIBRARIES.iter().filter(|(paths, _)| has_one(paths)).copied().collect())
    }

    /// Those that none of `words` belongs to.
    pub fn unused_by(words: &[&str]) -> Self {
        let is_used = |pattern| words.iter().any(|word| fits(word, pattern));
        let unused = LIBRARIES.iter().filter(|(_, names)| !names.split_whitespace().any(is_used));
        Self(unused.copied().collect())
    }

    /// Adds the libraries of `other`, and says whether any is new.
    pub fn add(&mut self, mut other: Self) -> bool {
        other.0.retain(|library| !self.0.contains(library));
        self.0.extend(&other.0);
        !other.0.is_empty()
    }

    pub fn has_header(&self, header: &str) -> bool {
        self.0.iter().any(|(paths, _)| is_among(header, paths))
    }

    pub fn has_name(&self, word: &str) -> bool {
        self.0.iter().flat_map(|(_, names)| names.split_whitespace()).any(|name| fits(word, name))
    }
}
