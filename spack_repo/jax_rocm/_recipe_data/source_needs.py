"""What a source build needs besides Bazel. A plugin and its pjrt come from the same tree."""

from .builtin import UNUSABLE
from .needs import Need

#: The parts of ROCm that a source build of the plugin or of the pjrt links.
ROCM_LIBRARIES = [
    # The configure step reads a version from a header of each of these.
    Need("rocm-core"),
    Need("miopen-hip"),
    Need("rocblas"),
    Need("rocrand"),
    Need("rocfft"),
    Need("hipfft"),
    Need("roctracer-dev"),
    Need("hipsparse"),
    Need("hipsolver"),
    Need("rocsolver"),
    # It looks for a library of each of these.
    Need("hipblas"),
    Need("hipblaslt"),
    Need("hiprand"),
    Need("rccl"),
    Need("rocprofiler-sdk", "@0.6: ^hip@:6" if "rocprofiler-sdk" in UNUSABLE else "@0.6:"),
    # The build rules and the sources refer to these.
    Need("comgr"),
    Need("hsa-rocr-dev"),
    Need("rocsparse"),
    Need("rocm-smi-lib"),
    Need("rocprofiler-register", "^hip@6.2:"),
    Need("amdsmi", "@0.10.1:"),
    Need("numactl"),
]

#: What any build of jaxlib's tree runs, besides Bazel and a compiler.
TOOLS = [Need("git", "@0.4.36:0.4.37"), Need("xxd-standalone", "@0.9:0.10")]

ROCM_TOOLS = [
    *TOOLS,
    Need("git", "@0.9.0:0.9.1"),  # AMD's tree clones with it
    Need("hipblas-common", "^hip@6.3:"),
    Need("hipcub"),
    Need("rocprim"),
    Need("rocminfo"),
    # Its Clang compiles the host code too, so the site needs no other.
    Need("llvm-amdgpu"),
    # TF_ROCM_CLANG first appears in 0.4.35's .bazelrc. GCC knows lld from 9.
    Need("gcc@9: languages=c,c++", "@:0.4.34"),
]

CUDA_TOOLS = [*TOOLS, Need("llvm+clang")]
