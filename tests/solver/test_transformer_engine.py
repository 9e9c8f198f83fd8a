"""Which TransformerEngine the solver takes, and what it refuses."""

import platform

import pytest

from spack_repo.jax_rocm.common.ranges import within

PACKAGE = "py-transformer-engine-rocm"


def test_rocm_10_builds_it_on_the_jax_that_amd_paired_it_with(spack):
    graph = spack.solve(f"{PACKAGE} amdgpu_target=gfx942 ^hip@10.1.0")
    assert (graph[PACKAGE]["version"], graph["py-jax"]["version"]) == ("2.18.0.dev0", "0.11.1")
    assert graph["py-jax-rocm-pjrt"]["variants"]["amdgpu_target"] == ["gfx942"]
    assert graph["roctracer-dev"]["version"] == "10.1.0"


@pytest.mark.parametrize(
    "words, cause",
    [
        ("amdgpu_target=gfx90a", "for gfx942 and gfx950 only (MI300 and MI350), not for gfx90a"),
        ("@2.18 ^py-jax@0.11.2", "goes with JAX 0.11.1 on ROCm 10.1 or 10.2 only"),
        ("@2.18 ^hip@10.0.0", "goes with JAX 0.11.1 on ROCm 10.1 or 10.2 only"),
    ],
)
def test_what_is_known_not_to_work(spack, words, cause):
    assert cause in spack.refusal(f"{PACKAGE} {words}")


def test_amds_core_needs_a_newer_glibc_than_its_tag_says(spack):
    spec = f"{PACKAGE}@2.17.0"
    if within(platform.libc_ver()[1], "2.38:"):
        assert spack.solve(spec)["python"]["version"].startswith("3.12")
    else:
        assert "needs glibc 2.38 or newer" in spack.refusal(spec)
