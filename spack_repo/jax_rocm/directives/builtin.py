"""What differs between the releases of builtin that go with Spack 1.0 and later."""

from spack_repo.builtin.packages.aws_ofi_nccl.package import AwsOfiNccl
from spack_repo.builtin.packages.python.package import Python
from spack_repo.builtin.packages.rocprofiler_sdk.package import RocprofilerSdk

#: From v2026.03.0. A rule must not name a variant that builtin lacks.
HAS_FREETHREADING = Python.has_variant("freethreading")

#: RCCL's libfabric plugin. Its own fork served until NCCL's plugin could be built for ROCm.
NET_PLUGIN = "aws-ofi-nccl+rocm~cuda" if AwsOfiNccl.has_variant("rocm") else "aws-ofi-rccl"

#: In v2025.07.0 nothing can depend on an external rocprofiler-sdk: its run environment raises a
#: KeyError. That builtin has no ROCm 7, which is thus the vendor's, with the library beside HIP's.
UNUSABLE = set() if max(RocprofilerSdk.versions)[0] >= 7 else {"rocprofiler-sdk"}

#: The condition under which a source build can depend on rocprofiler-sdk.
WITH_ROCPROFILER_SDK = "^hip@:6" if UNUSABLE else ""
