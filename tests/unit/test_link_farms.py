import shutil

import pytest

from spack_repo.jax_rocm.build_systems.bazel.link_farms import (
    link_nvidia,
    merge_rocm,
    require_headers,
    require_plain_paths,
    rocm_tree_path,
)
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.toolkit.discovery import open_toolkit
from spack_repo.jax_rocm.toolkit.llvm import Llvm
from support import layouts


def test_cuda_gets_one_lib_and_one_include_with_cupti_in_them(tmp_path):
    layouts.nvidia(tmp_path)
    for _ in range(2):  # as when Spack tries again in a stage that it kept
        link_nvidia("cuda", str(tmp_path / "cuda"), str(tmp_path / "tree"))
    wanted = "bin/nvcc include/cuda.h include/cupti.h lib/libcudart.so.12 lib/libcupti.so.12"
    assert all((tmp_path / "tree" / name).is_file() for name in wanted.split())


def test_a_cuda_with_no_compiler_is_refused(tmp_path):
    layouts.nvidia(tmp_path)
    shutil.rmtree(tmp_path / "cuda/nvvm")
    with pytest.raises(JaxSetupError, match="has no nvvm folder"):
        link_nvidia("cuda", str(tmp_path / "cuda"), str(tmp_path / "tree"))


@pytest.mark.parametrize("path", ["/opt/my rocm", "/opt/rocm$(id)", "/opt/rocm;x", "/opt/it's"])
def test_a_path_that_a_shell_would_read_is_refused(path):
    require_plain_paths("/opt/rocm-7.2.0", "/sw/réseau/rocm@7+mi300_x")
    with pytest.raises(JaxSetupError, match="to a shell"):
        require_plain_paths("/opt/rocm", path)


def test_pips_rocm_before_rocm_sdk_init_is_told_to_run_it(tmp_path):
    shutil.rmtree(layouts.pip_with_devel(tmp_path, "7.14.0"))
    roots = open_toolkit("rocm", [tmp_path]).roots
    tree = rocm_tree_path(roots, str(tmp_path))
    merge_rocm(roots, Llvm(roots[0], None), "7.14.0", tree)
    with pytest.raises(JaxSetupError, match="rocm-sdk init"):
        require_headers(tree, ["rocblas"])
