"""The variants that several recipes share."""

import os
from typing import Optional

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import any_combination_of, resource, variant

from . import bazel, fit, layout, table

AMDGPU_TARGETS = layout.unique(
    [
        *ROCmPackage.amdgpu_targets,
        *fit.GENERIC_TARGETS,
        *(target for release in table.load().releases for target in release.targets),
    ]
)
CUDA_ARCHS = CudaPackage.cuda_arch_values

#: Where in the source tree `xla=main` puts XLA.
XLA_MAIN = "xla-main"

#: The releases whose ROCm wheels are built with ROCm's fork of XLA, and where that goes.
_XLA_ROCM_RELEASES = "@0.4.38:0.5.2"
_XLA_ROCM = "xla-rocm"


def rocm_variants(when: Optional[str] = None) -> None:
    """Sticky, so that the solver never settles a conflict by dropping a GPU or a check."""
    variant(
        "amdgpu_target",
        values=any_combination_of(*AMDGPU_TARGETS),
        sticky=True,
        when=when,
        description="AMD GPUs to build for, or that the wheel must have code for",
    )
    variant(
        "older_rocm",
        default=False,
        sticky=True,
        when=when,
        description="Allow a wheel on an older ROCm than it was built on, if its libraries exist",
    )


def cuda_variants(when: Optional[str] = None) -> None:
    variant(
        "cuda_arch",
        values=any_combination_of(*CUDA_ARCHS),
        sticky=True,
        when=when,
        description="NVIDIA GPUs to build for",
    )


def build_systems(*values: str, default: str = "wheel", when: Optional[str] = None) -> None:
    """Sticky, which `build_system()` cannot be, so a missing wheel never becomes a build."""
    variant(
        "build_system",
        default=default,
        values=values,
        sticky=True,
        when=when,
        description="Install upstream's wheel, or build from source",
    )


def _xla_main(when: str) -> None:
    url = "https://github.com/openxla/xla.git"
    resource(name="xla", git=url, branch="main", placement=XLA_MAIN, when=when)


def _xla_rocm(when: str) -> None:
    """The commit that builtin builds these releases with. Their own XLA fails on Spack's ROCm."""
    resource(
        name="xla-rocm",
        url="https://github.com/ROCm/xla/archive/07543ab117699a57c1267b453a62f89b1d5953fd.tar.gz",
        sha256="cee377479654201c61cc3f230d89603cd589525fea2faf44564a23c70ba1448d",
        placement=_XLA_ROCM,
        when=f"{_XLA_ROCM_RELEASES} build_system=bazel {when}",
    )


def follow_pjrt_xla(pjrt: str) -> None:
    """A plugin has no `xla` of its own: it is built from the same XLA as its pjrt."""
    _xla_main(when=f"build_system=bazel ^{pjrt} xla=main")


def source_variants(labelled: str = "@0.7.1:") -> None:
    """What a source build may change. `labelled` are the releases that take a local version.

    Do not narrow these with `requires`: one that depends on `build_system` unsticks it.
    """
    variant(
        "xla",
        default="pinned",
        values=lambda value: value in ("pinned", "main") or os.path.isabs(value),
        sticky=True,
        when="build_system=bazel",
        description="The release's own XLA (pinned), XLA's main branch (main), or a local tree",
    )
    _xla_main(when="build_system=bazel xla=main")
    variant(
        "local_version",
        default="none",
        values=bazel.is_local_version,
        sticky=True,
        when=f"{labelled} build_system=bazel",
        description="A label for the wheel's version: rocm7.15.0 gives 0.10.0+rocm7.15.0",
    )
