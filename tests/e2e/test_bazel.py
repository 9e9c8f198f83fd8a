"""The recipes' own options, put to conda-forge's Bazel 7 and 8 on a toy workspace.

The workspace declares its toolchains as XLA does. Its kernel compiles only with the site's Clang.
"""

import shutil

import pytest

from spack_repo.jax_rocm.build_systems.bazel.program import bazel_in
from spack_repo.jax_rocm.build_systems.bazel.settings import build_options, startup_options
from support import PYTHON, environment, layouts, mock_rocm, run, spacks, trees

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        PYTHON not in ("3.12", "3.13"), reason="the trees need Python 3.12 or 3.13"
    ),
]

FOR_AMD = "build_system=bazel amdgpu_target=gfx90a,gfx942"

#: It notes each call, and writes the files that Bazel expects.
CLANG = """#!/bin/sh
echo "$@" >> "$0.calls"
for argument; do
    case $last in -o | -MF) echo kernel.o: > "$argument";; esac
    last=$argument
done
"""


def conda_bazel(major):
    if major == 7:
        return "7.7.1", layouts.from_conda("bazel-7.7.1", "bazel=7.7.1")
    # Not every mirror has its tools for Java, and nothing here uses them.
    needs = ["libprotobuf=6.33.5", "libabseil=20260107", "libgrpc=1.78", "openjdk>=21"]
    return "8.7.0", layouts.from_conda("bazel-8.7.0", *needs, bare="bazel=8.7.0")


@pytest.fixture(scope="module")
def project(folder):
    return trees.project(folder / "project", with_toy=True)


class Site:
    """One Bazel, a ROCm, a CUDA, and a home whose rc file would break any build."""

    def __init__(self, folder, project, major):
        version, prefix = conda_bazel(major)
        self.rocm = folder / "rocm"
        packages = {**spacks.python(), "bazel": spacks.external(f"bazel@{version}", prefix)}
        packages.update(spacks.rocm(mock_rocm.build(self.rocm, "7.2.0"), "7.2.0"))
        for spec, place in layouts.nvidia(folder / "nvidia").items():
            packages[spec.partition("@")[0]] = spacks.external(spec, place)
        self._clang = self.rocm / "lib/llvm/bin/clang"
        self._clang.write_text(CLANG)
        compilers = {"compilers": {"c": str(self._clang), "cxx": str(self._clang)}}
        packages["llvm"] = spacks.external("llvm@18.1.8+clang", folder, extra_attributes=compilers)
        layouts.write(folder, {"home/.bazelrc": "build --no_such_option\n"})
        self.spack = spacks.Spack(folder, packages, project=project, HOME=folder / "home")

    def compiles(self):
        calls = self._clang.with_suffix(".calls")
        return [line.split() for line in calls.read_text().splitlines()] if calls.exists() else []


@pytest.mark.parametrize("major, jax", [(8, "0.11.2"), (7, "0.10.2")])
def test_the_kernel_reaches_rocms_clang_once_for_both_wheels(project, tmp_path, major, jax):
    site = Site(tmp_path, project, major)
    caches = {f"SPACK_JAX_BAZEL_{n}_CACHE": tmp_path / n for n in ("DISK", "REPOSITORY")}
    site.spack("install", f"py-jax-rocm-plugin@={jax} {FOR_AMD}", **caches)
    (call,) = site.compiles()
    assert {f"--toolkit={site.rocm}", "--gpus=gfx90a,gfx942", "-DLINK_ONLY"} <= set(call)
    assert not (tmp_path / "stage/spack-stage-jax-bazel").exists()


def test_bazel_8_ignores_the_toolchain_of_upstreams_config(project, tmp_path):
    site, spec = Site(tmp_path, project, 8), f"py-jax-rocm-pjrt@=0.11.2 {FOR_AMD}"
    done = site.spack("install", spec, ok=None, STAND_IN_FAULT="no --extra_toolchains")
    assert done.returncode
    assert "language gpu not recognized" in done.text
    assert not site.compiles()


@pytest.mark.parametrize("major, jax", [(8, "0.11.2"), (7, "0.10.2")])
def test_the_kernel_reaches_the_sites_clang_for_cuda(project, tmp_path, major, jax):
    site = Site(tmp_path, project, major)
    site.spack("install", f"py-jax-cuda-pjrt@={jax} build_system=bazel cuda_arch=80,90")
    (call,) = site.compiles()
    assert "--gpus=8.0,9.0" in call
    assert call[0].endswith("/nvidia/cuda")


@pytest.mark.parametrize("major", [7, 8])
def test_the_remote_options(major, tmp_path, monkeypatch):
    for name in ("REMOTE_CACHE", "REMOTE_EXECUTOR"):
        monkeypatch.setenv(f"SPACK_JAX_BAZEL_{name}", "grpc://farm.invalid")
    bazel, options = bazel_in(conda_bazel(major)[1]), build_options(2)
    start = [bazel.path, "--batch", *bazel.startup_options, *startup_options(tmp_path / "stage")]
    workspace = shutil.copytree(trees.TOY, tmp_path / "toy")
    env = environment(**bazel.variables)
    parsed = run(*start, "canonicalize-flags", "--", *options, env=env, cwd=workspace).stdout
    assert set(options) <= set(parsed.split())
