import pytest
from hypothesis import given
from hypothesis import strategies as st

from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.projects import GPU_KINDS, parse_name
from spack_repo.jax_rocm.common.wheel_names import (
    misnaming,
    plugin_alias,
    split_file_name,
    wheel_name,
)


@pytest.mark.parametrize(
    "version, number",
    [
        ("7.15.0", "7"),
        ("7.15.0.dev0+abc", "7"),
        ("7.2.0-43", "7"),
        ("10.0.0", "10"),
        ("10.0.0a20260729", "10"),
        ("6.0.2", "60"),
        ("6.4", "60"),
        ("11.0.0", "11"),
    ],
)
def test_name_follows_the_major(version, number):
    assert wheel_name("plugin", "rocm", version) == f"jax_rocm{number}_plugin"
    assert wheel_name("pjrt", "rocm", version) == f"jax_rocm{number}_pjrt"


def test_cuda_names_follow_the_major_too():
    assert wheel_name("plugin", "cuda", "12.9.1") == "jax_cuda12_plugin"
    assert wheel_name("pjrt", "cuda", "13.0") == "jax_cuda13_pjrt"


@pytest.mark.parametrize(
    "version", ["", " ", "latest", "v7.2", "7.x", "7..2", "7.2\n", "٧.٢", "5.7.1"]
)
def test_what_is_no_usable_version_is_an_error(version):
    with pytest.raises(JaxSetupError, match="ROCm"):
        wheel_name("plugin", "rocm", version)


@given(st.integers(6, 59), st.integers(0, 99), st.sampled_from(GPU_KINDS))
def test_every_name_is_recognised_again(major, minor, kind):
    name = wheel_name(kind, "rocm", f"{major}.{minor}.0")
    assert parse_name(name.replace("_", "-").upper()) == (kind, "rocm", major)
    assert not misnaming(name)


@pytest.mark.parametrize(
    "name", ["jax_rocm_plugin", "jax_rocm7_plugins", "xjax_rocm7_pjrt", "numpy"]
)
def test_other_names_are_not(name):
    assert parse_name(name) is None


@pytest.mark.parametrize(
    "name, version, alias",
    [
        ("jax_rocm7_plugin", "0.7.0", "jax_rocm60_plugin"),
        ("jax_rocm7_plugin", "0.7.1", None),
        ("jax_rocm10_plugin", "0.6.2", "jax_rocm60_plugin"),
        ("jax_rocm10_plugin", "0.11.0.post1", "jax_rocm7_plugin"),
        ("jax_rocm10_plugin", "0.11.1", None),
        ("jax_rocm11_plugin", "0.12.1", "jax_rocm10_plugin"),
        ("jax_rocm10_pjrt", "0.10.0", None),
    ],
)
def test_a_plugin_that_jaxlib_never_tries_gets_an_alias(name, version, alias):
    assert plugin_alias(name, version) == alias


@pytest.mark.parametrize(
    "file_name, name, version",
    [
        ("jax-0.10.2-py3-none-any.whl", "jax", "0.10.2"),
        (
            "jax_rocm7_pjrt-0.9.1+rocm7.2.0-py3-none-linux_x86_64.whl",
            "jax_rocm7_pjrt",
            "0.9.1+rocm7.2.0",
        ),
        ("Ml.Dtypes-0.5.1.post1-2-cp312-abi3-win_amd64.whl", "ml_dtypes", "0.5.1.post1"),
        ("mpi4jax-0.9.1.post2.tar.gz", "mpi4jax", "0.9.1.post2"),
    ],
)
def test_a_files_name_gives_the_distribution_and_the_version(file_name, name, version):
    assert split_file_name(file_name) == (name, version)
