"""Which releases fit a ROCm that lacks a library, a GPU's kernels, the bitcode or the linker."""

import shutil

import pytest

from spack_repo.jax_rocm.toolkit.discovery import open_toolkit
from spack_repo.jax_rocm.toolkit.llvm import find_llvm, llvm_among
from support import layouts
from support.in_process import spack_jax, verdicts


@pytest.fixture
def rocm(own_rocm):
    return own_rocm


def test_a_bare_name_that_a_wheel_links(rocm):
    assert verdicts(rocm)["0.7.1"]["fits"]
    (rocm / "lib/libhipfftw.so").rename(rocm / "lib/libhipfftw.so.0")
    assert "needs libhipfftw.so " in verdicts(rocm)["0.7.1"]["reason"]


@pytest.mark.parametrize(
    "path, library",
    [
        ("lib/hipblaslt/library/TensileLibrary_lazy_{}.dat", "hipBLASLt"),
        ("lib/hipblaslt/library/{0}/TensileLibrary_lazy_{0}.dat.zlib", "hipBLASLt"),
        ("lib/rocblas/library/TensileLibrary_{}.co", "rocBLAS"),
        ("lib/rocblas/5/library/TensileLibrary_lazy_{}.dat", "rocBLAS"),
        (".kpack/blas_lib_{}.kpack", "rocBLAS"),
        (".kpack/fft_lib_{}.kpack", "rocFFT"),
    ],
)
def test_rocms_own_kernels(rocm, path, library):
    layouts.write(rocm, {path.format("gfx90a"): ""})
    assert verdicts(rocm, "--amdgpu-target=gfx90a:xnack-")["0.10.2"]["fits"]
    found = verdicts(rocm, "--amdgpu-target=gfx942")
    assert f"{library} has no kernels for gfx942, only for gfx90a" in found["0.10.2"]["reason"]
    # Releases before 0.10 multiply with rocBLAS alone.
    assert found["0.9.2"]["fits"] == (library == "hipBLASLt")

    done = spack_jax("install", "py-jax@0.10.2 amdgpu_target=gfx942", "--rocm", rocm, ok=False)
    assert library in done.stderr
    assert ("use py-jax@" in done.stderr) == found["0.9.2"]["fits"]


def test_a_gpu_that_xla_uses_no_hipblaslt_on(rocm):
    layouts.write(rocm, {"lib/hipblaslt/library/TensileLibrary_lazy_gfx90a.dat": ""})
    assert verdicts(rocm, "--amdgpu-target=gfx1030")["0.10.2"]["fits"]


def test_pips_rocm_without_a_device_wheel(tmp_path):
    layouts.pip_with_devel(tmp_path, "7.14.0")
    found = verdicts(tmp_path, "--amdgpu-target=gfx942")
    assert "rocBLAS has no kernels for gfx942" in found["0.11.2"]["reason"]


@pytest.mark.parametrize(
    "llvm, bitcode",
    [
        ("lib/llvm", "lib/llvm/lib/clang/17/amdgcn/bitcode"),
        ("lib/llvm", "lib64/amdgcn/bitcode"),
        (".", "lib/clang/17/amdgcn/bitcode"),
        (".", "lib64/amdgcn/bitcode"),
        ("lib64/rocm/llvm", "lib64/rocm/llvm/lib/clang/19/amdgcn/bitcode"),
        ("lib/llvm-21", "lib/llvm-21/lib/clang/21/amdgcn/bitcode"),
    ],
)
def test_bitcode_where_distributions_put_it(rocm, llvm, bitcode):
    (rocm / "llvm").unlink()
    shutil.rmtree(rocm / "lib/llvm")
    (rocm / "amdgcn/bitcode/ocml.bc").unlink()  # and its folder is no evidence
    layouts.write(rocm, {f"{llvm}/bin/ld.lld": "", f"{bitcode}/ocml.bc": ""})
    found = llvm_among(open_toolkit("rocm", [rocm]).roots)
    assert found == (str(rocm / llvm), str(rocm / bitcode))
    assert verdicts(rocm)["0.7.1"]["fits"]


def test_the_systems_linker_is_not_taken_for_rocms(tmp_path):
    usr, _ = layouts.make(tmp_path, "multiarch")
    layouts.write(usr, {"bin/ld.lld": "", "lib/llvm-14/bin/ld.lld": ""})
    assert "llvm-amdgpu" not in spack_jax("externals", usr).stdout
    inside = ("bin/ld.lld", "lib/clang/21/amdgcn/bitcode/ocml.bc")
    layouts.write(usr / "lib/llvm-21", dict.fromkeys(inside, ""))
    assert f"{usr}/lib/llvm-21/bin/clang" in spack_jax("externals", usr).stdout


@pytest.mark.parametrize("target", ["bin/amdclang", "lib/llvm/bin/amdclang"])
def test_llvm_that_is_registered_at_usr_is_followed_into_rocm(rocm, tmp_path, target):
    layouts.write(rocm, {target: ""})
    layouts.write(tmp_path / "usr", {"bin/ld.lld": ""})
    (tmp_path / "usr/bin/amdclang").symlink_to(rocm / target)
    assert find_llvm(str(tmp_path / "usr")) == (f"{rocm}/lib/llvm", f"{rocm}/amdgcn/bitcode")
