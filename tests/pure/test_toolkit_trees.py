import shutil

import pytest

from spack_repo.jax_rocm import layout
from spack_repo.jax_rocm.bazel import _toolkit_trees
from spack_repo.jax_rocm.errors import JaxSetupError
from support import layouts


def test_cuda_gets_one_lib_and_one_include_with_cupti_in_them(tmp_path):
    layouts.nvidia(tmp_path)
    for _ in range(2):  # as when Spack tries again in a stage that it kept
        _toolkit_trees.link_nvidia("cuda", str(tmp_path / "cuda"), str(tmp_path / "tree"))
    wanted = "bin/nvcc include/cuda.h include/cupti.h lib/libcudart.so.12 lib/libcupti.so.12"
    assert all((tmp_path / "tree" / name).is_file() for name in wanted.split())


def test_a_cuda_with_no_compiler_is_refused(tmp_path):
    layouts.nvidia(tmp_path)
    shutil.rmtree(tmp_path / "cuda/nvvm")
    with pytest.raises(JaxSetupError, match="has no nvvm folder"):
        _toolkit_trees.link_nvidia("cuda", str(tmp_path / "cuda"), str(tmp_path / "tree"))


@pytest.mark.parametrize("path", ["/opt/my rocm", "/opt/rocm$(id)", "/opt/rocm;x", "/opt/it's"])
def test_a_path_that_a_shell_would_read_is_refused(path):
    _toolkit_trees.require_plain_paths("/opt/rocm-7.2.0", "/sw/réseau/rocm@7+mi300_x")
    with pytest.raises(JaxSetupError, match="to a shell"):
        _toolkit_trees.require_plain_paths("/opt/rocm", path)


def test_pips_rocm_before_rocm_sdk_init_is_told_to_run_it(tmp_path):
    shutil.rmtree(layouts.pip_with_devel(tmp_path, "7.14.0"))
    roots = layout.open_toolkit("rocm", [tmp_path]).roots
    tree = _toolkit_trees.rocm_tree_path(roots, str(tmp_path))
    _toolkit_trees.merge_rocm(roots, layout.Llvm(roots[0], None), "7.14.0", tree)
    with pytest.raises(JaxSetupError, match="rocm-sdk init"):
        _toolkit_trees.require_headers(tree, ["rocblas"])
