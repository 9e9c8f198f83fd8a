"""What differs between the releases of builtin that go with Spack 1.0 and later."""

from spack_repo.builtin.packages.aws_ofi_nccl.package import AwsOfiNccl
from spack_repo.builtin.packages.bazel.package import Bazel
from spack_repo.builtin.packages.python.package import Python
from spack_repo.builtin.packages.rocprofiler_sdk.package import RocprofilerSdk

from ..common.versions import numbers
from .hidden import OWN_VARIANTS, Hidden

#: Builtin's recipes of those names, loaded here so that this happens above our own classes.
HIDDEN = {package: Hidden(package) for package in OWN_VARIANTS}

BAZELS = [str(number) for number in Bazel.versions]

#: The newest versions that v2025.11.0 has of the packages that some wheel needs a newer one of.
NEWEST_IN_2025_11 = {
    "cudnn": "9.8.0.87",
    "py-ml-dtypes": "0.5.1",
    "py-toolz": "0.12.0",
    "py-typing-extensions": "4.14.1",
}

#: From v2026.03.0. A rule must not name a variant that builtin lacks.
HAS_FREETHREADING = Python.has_variant("freethreading")

#: RCCL's libfabric plugin. Its own fork served until NCCL's plugin could be built for ROCm.
NET_PLUGIN = "aws-ofi-nccl+rocm~cuda" if AwsOfiNccl.has_variant("rocm") else "aws-ofi-rccl"

_NEWEST_ROCM = numbers(str(max(RocprofilerSdk.versions)))

#: Whether it has recipes for the releases that AMD builds with TheRock.
BUILDS_THEROCK = _NEWEST_ROCM >= (7, 9)

#: In v2025.07.0 nothing can depend on an external rocprofiler-sdk: its run environment raises a
#: KeyError. That builtin has no ROCm 7, which is thus the vendor's, with the library beside HIP's.
UNUSABLE = set() if _NEWEST_ROCM >= (7,) else {"rocprofiler-sdk"}

#: The condition under which a source build can depend on rocprofiler-sdk.
WITH_ROCPROFILER_SDK = "^hip@:6" if UNUSABLE else ""
