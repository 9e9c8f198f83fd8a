"""Which Spack package supplies each library and header of ROCm and CUDA."""

import re
from typing import Dict, List, NamedTuple, Optional, Tuple


class Component(NamedTuple):
    #: Stems of its libraries: `amdhip64` for libamdhip64.so.7. The first shows that it is there.
    libraries: Tuple[str, ...] = ()
    #: A file that a source build needs, relative to the prefix.
    marker: str = ""


ROCM: Dict[str, Component] = {
    "amdsmi": Component(("amd_smi",)),
    "comgr": Component(("amd_comgr",)),
    "hip": Component(("amdhip64", "hiprtc", "hiprtc-builtins"), "include/hip/hip_version.h"),
    "hipblas": Component(("hipblas",)),
    "hipblas-common": Component((), "include/hipblas-common"),
    "hipblaslt": Component(("hipblaslt",)),
    "hipcub": Component((), "include/hipcub"),
    "hipfft": Component(("hipfft", "hipfftw"), "include/hipfft/hipfft-version.h"),
    "hiprand": Component(("hiprand",)),
    "hipsolver": Component(
        ("hipsolver", "hipsolver_fortran"), "include/hipsolver/internal/hipsolver-version.h"
    ),
    "hipsparse": Component(("hipsparse",), "include/hipsparse/hipsparse-version.h"),
    "hipsparselt": Component(("hipsparselt",)),
    "hsa-rocr-dev": Component(("hsa-runtime64",)),
    "llvm-amdgpu": Component(),
    "miopen-hip": Component(("MIOpen",), "include/miopen/version.h"),
    "rccl": Component(("rccl",)),
    "rocblas": Component(("rocblas",), "include/rocblas/internal/rocblas-version.h"),
    "rocfft": Component(("rocfft",), "include/rocfft/rocfft-version.h"),
    "rocm-core": Component(("rocm-core",), "include/rocm-core/rocm_version.h"),
    "rocm-smi-lib": Component(("rocm_smi64",)),
    "rocminfo": Component((), "bin/rocminfo"),
    "rocprim": Component((), "include/rocprim"),
    "rocprofiler-register": Component(("rocprofiler-register",)),
    "rocprofiler-sdk": Component(
        (
            "rocprofiler-sdk",
            "rocprofiler-sdk-attach",
            "rocprofiler-sdk-rocpd",
            "rocprofiler-sdk-roctx",
        )
    ),
    "rocrand": Component(("rocrand",), "include/rocrand/rocrand_version.h"),
    "rocsolver": Component(("rocsolver",), "include/rocsolver/rocsolver-version.h"),
    "rocsparse": Component(("rocsparse",)),
    "roctracer-dev": Component(("roctracer64", "roctx64"), "include/roctracer/roctracer.h"),
}

#: Libraries that AMD's wheels link and that the operating system supplies.
SYSTEM = {"numa": "numactl"}

#: XLA opens every CUDA library at run time and links none.
CUDA_OPENED = {
    "cudart": "cuda",
    "cublas": "cuda",
    "cublasLt": "cuda",
    "cufft": "cuda",
    "cupti": "cuda",
    "cusolver": "cuda",
    "cusparse": "cuda",
    "cudnn": "cudnn",
}

#: The RCCL of an older ROCm takes only the end of a file's name from NCCL_NET_PLUGIN.
ROCM_FOR_A_PLUGIN = "6.3:"

_OWNERS = {stem: name for name, component in ROCM.items() for stem in component.libraries}
_C_RUNTIME = re.compile(r"lib(c|m|rt|dl|pthread|util|gcc_s|stdc\+\+)\.so|ld-linux")


def stem(soname: str) -> str:
    return re.sub(r"^lib|\.so.*$", "", soname)


def is_c_runtime(soname: str) -> bool:
    return bool(_C_RUNTIME.match(soname))


def is_sysdep(soname: str) -> bool:
    """TheRock keeps private copies of libdrm and libnuma beside HIP. Spack's ROCm has none."""
    return stem(soname).startswith("rocm_sysdeps_")


def rocm_owner(soname: str) -> Optional[str]:
    """The ROCm component that a library belongs to."""
    return "hip" if is_sysdep(soname) else _OWNERS.get(stem(soname))


def owner(soname: str) -> Optional[str]:
    """The Spack package that supplies a library."""
    return rocm_owner(soname) or SYSTEM.get(stem(soname)) or CUDA_OPENED.get(stem(soname))


def describe(soname: str) -> str:
    """A library and where it comes from, for an error message."""
    if is_sysdep(soname):
        return f"{soname} (only in ROCm built by TheRock, such as 7.14 and 10; no Spack package)"
    return f"{soname} (Spack package {owner(soname)})" if owner(soname) else soname


def owners(sonames: List[str]) -> List[str]:
    return sorted({name for name in map(owner, sonames) if name})
