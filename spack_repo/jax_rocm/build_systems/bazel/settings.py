"""The options and the variables that Bazel gets, whatever it builds."""

import os
import re
from typing import Dict, List, Mapping, Optional

from ...common import files

#: A site's settings, which change no hash, and the Bazel option that each becomes.
SITE_OPTIONS = {
    "SPACK_JAX_BAZEL_REPOSITORY_CACHE": "--repository_cache",
    "SPACK_JAX_BAZEL_DISK_CACHE": "--disk_cache",
    "SPACK_JAX_BAZEL_REMOTE_CACHE": "--remote_cache",
    "SPACK_JAX_BAZEL_REMOTE_EXECUTOR": "--remote_executor",
}
SITE_RC = "SPACK_JAX_BAZEL_RC"

#: Variables that would swap the ROCm, the XLA, the GPUs, the Python or the wheel's version.
_STRAY = re.compile(
    r"OS|ROCM_VERSION|ROCM_DISTRO_\w+|TF_ROCM_\w+|JAXCI_\w+|ML_WHEEL_\w+|WHEEL_VERSION_SUFFIX"
    r"|JAX(LIB)?_(RELEASE|NIGHTLY)|HERMETIC_\w+|LOCAL_\w+_PATH|BAZELRC|TEST_TMPDIR"
    r"|USE_BAZEL_VERSION|LLVM_PATH|PYTHONHOME"
    # Builtin's hip exports these. XLA pastes them into hipcc's command, some releases unquoted.
    r"|HIPCC_\w+_FLAGS_APPEND|HIP_PATH|(HIP_)?DEVICE_LIB_PATH"
)


def site_setting(name: str) -> str:
    """A variable's value. All but the remote services' are paths."""
    value = os.environ.get(name, "")
    return value if not value or "_REMOTE_" in name else files.as_given(value)


def shared_folder(stage: str) -> Optional[str]:
    """Where builds that have a cache take turns to put Bazel's output.

    XLA writes that path into rocm_config.h, so it is part of the key of all that includes it.
    """
    caches = ("DISK_CACHE", "REMOTE_CACHE", "REMOTE_EXECUTOR")
    if not any(site_setting(f"SPACK_JAX_BAZEL_{name}") for name in caches):
        return None
    return os.path.join(os.path.dirname(stage), "spack-stage-jax-bazel")


def startup_options(stage: str) -> List[str]:
    options = ["--nohome_rc", "--nosystem_rc", f"--output_user_root={stage}/bazel"]
    if shared_folder(stage):
        options.append(f"--output_base={shared_folder(stage)}/output")
    if site_setting(SITE_RC):
        options.append(f"--bazelrc={site_setting(SITE_RC)}")
    return options


def build_options(jobs: int) -> List[str]:
    site = {option: site_setting(name) for name, option in SITE_OPTIONS.items()}
    options = [f"--jobs={jobs}", *(f"{option}={value}" for option, value in site.items() if value)]
    if site["--remote_executor"]:
        # JAX's .bazelrc keeps every action on this machine unless told otherwise.
        options.append("--spawn_strategy=remote,local")
    return options


def bazel_environment(settings: Mapping[str, str]) -> Dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not _STRAY.fullmatch(name)}
    return {**kept, **settings}
