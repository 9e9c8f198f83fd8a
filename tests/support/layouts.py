"""The ways that ROCm lies on disk, made of empty files."""

import os
import platform
import shutil

import pytest

from spack_repo.jax_rocm import versions
from support import cached, mock_rocm, run

NAMES = ["vendor", "symlink", "tarball", "core", "pip", "lib64", "multiarch", "several"]


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def header(version):
    parts = zip(("MAJOR", "MINOR", "PATCH"), versions.numbers(version))
    return "".join(f"#define ROCM_VERSION_{part}   {number}\r\n" for part, number in parts)


def _tree(folder, version, stating=None, lib="lib"):
    write(folder, {f"{lib}/{soname}": "" for soname in mock_rocm.USUAL.split()})
    write(folder, stating or {".info/version": version})
    return {f"hip@{version}": str(folder), f"rocblas@{version}": str(folder)}


def make(top, name):
    """Returns the folder that an admin would name, and where hip and rocblas are."""
    if name in ("vendor", "symlink", "several"):
        expected = _tree(top / "rocm-7.2.0", "7.2.0")
        (top / "rocm").symlink_to("rocm-7.2.0")
        if name == "several":
            return top, {**expected, **_tree(top / "rocm-7.2.3", "7.2.3")}
        return top / ("rocm" if name == "symlink" else "rocm-7.2.0"), expected
    if name == "tarball":
        manifest = {"share/therock/therock_manifest.json": '{"rocm_version": "7.14.0"}'}
        return top, _tree(top, "7.14.0", manifest)
    if name == "core":
        return top, _tree(top / "core-10.1", "10.1.0")
    if name == "pip":
        site = top / "lib/python3.12/site-packages"
        expected = _tree(
            site / "_rocm_sdk_core", "7.14.0", {"../rocm_sdk_core-7.14.0.dist-info/METADATA": ""}
        )
        (site / "_rocm_sdk_core/lib/librocblas.so.5").unlink()
        write(site, {"_rocm_sdk_libraries_gfx94X/lib/librocblas.so.5": ""})
        return top, {**expected, "rocblas@7.14.0": str(site / "_rocm_sdk_libraries_gfx94X")}
    lib = "lib64" if name == "lib64" else f"lib/{platform.machine()}-linux-gnu"
    return top / "usr", _tree(top / "usr", "7.2.4", {f"{lib}/librocm-core.so.1.0.70204": ""}, lib)


def from_conda(name, *packages):
    """A prefix with programs from conda-forge."""
    micromamba = shutil.which("micromamba") or os.environ.get("MAMBA_EXE")
    if not micromamba:
        pytest.skip(f"{name} comes from conda-forge, and there is no micromamba")

    def create(folder):
        run(micromamba, "create", "-yq", "-p", folder / "env", "-c", "conda-forge", *packages)

    return cached(name, create) / "env"


def conda_rocm_core():
    return from_conda("rocm-core", "--no-deps", "rocm-core")
