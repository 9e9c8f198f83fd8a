"""The ways that ROCm lies on disk, made of empty files."""

import json
import os
import platform
import shutil

import pytest

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.toolkit import components
from support import cached, mock_rocm, run, tiny

NAMES = ["vendor", "symlink", "tarball", "core", "pip", "lib64", "multiarch", "several"]


def write_project(folder, name, code):
    """A checkout that setuptools can install, with one package."""
    settings = (
        '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
    )
    settings += f'[project]\nname = "{name}"\nversion = "1.0"\n'
    write(folder, {"pyproject.toml": settings, f"{name}/__init__.py": code})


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


def pip_with_devel(site, version):
    """pip's ROCm after `rocm-sdk init`. Only `_rocm_sdk_devel` has the headers and the linker."""
    devel = site / "_rocm_sdk_devel"
    mock_rocm.build(devel, version)
    write(site, {f"rocm_sdk_core-{version}.dist-info/METADATA": ""})
    for library in devel.glob("lib/*.so*"):
        part = "_rocm_sdk_core" if "amdhip64" in library.name else "_rocm_sdk_libraries"
        write(site / part / "lib", {library.name: library.read_bytes()})
    return devel


def nvidia(folder):
    """CUDA 12.9, cuDNN and NCCL as NVIDIA lays them out. Returns the prefix of each spec."""
    places = {"cupti": "cuda/extras/CUPTI/lib64", "cudnn": "cudnn/lib", "nccl": "nccl/lib64"}
    for stem in [*components.CUDA_OPENED, "nccl"]:
        place = places.get(stem, "cuda/targets/x86_64-linux/lib")
        write(folder, {f"{place}/lib{stem}.so.12": tiny.library()})
    empty = """cuda/bin/nvcc cuda/nvvm/libdevice/libdevice.10.bc cuda/extras/CUPTI/include/cupti.h
    cudnn/include/cudnn.h nccl/include/nccl.h"""
    write(folder, dict.fromkeys(empty.split(), ""))
    write(folder, {"cuda/targets/x86_64-linux/include/cuda.h": "#define CUDA_VERSION 12090\n"})
    (folder / "cuda/include").symlink_to("targets/x86_64-linux/include")
    (folder / "cuda/lib64").symlink_to("targets/x86_64-linux/lib")
    specs = "cuda@12.9.1", "cudnn@9.12.0.46-12", "nccl@2.27.7-1"
    return {spec: folder / spec.partition("@")[0] for spec in specs}


def from_conda(name, *packages, bare=None):
    """A prefix with programs from conda-forge. The package `bare` comes without those it needs."""
    micromamba = shutil.which("micromamba") or os.environ.get("MAMBA_EXE")
    if not micromamba:
        pytest.skip(f"{name} comes from conda-forge, and there is no micromamba")

    def create(folder):
        run(micromamba, "create", "-yq", "-p", folder / "env", "-c", "conda-forge", *packages)
        if bare:
            found = json.loads(
                run(micromamba, "search", "--json", "-c", "conda-forge", bare).stdout
            )
            run(
                micromamba,
                "install",
                "-yq",
                "-p",
                folder / "env",
                found["result"]["pkgs"][0]["url"],
            )

    return cached(name, create) / "env"


def conda_rocm_core():
    return from_conda("rocm-core", "--no-deps", "rocm-core")
