"""What the solver chooses and what it refuses."""

import pytest

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.rules.needs import version_caps
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit import components
from support import layouts, slow, spacks
from support.in_process import spack_jax

NEWEST = load_table().select("jax")[-1].version
NEWEST_FOR_CUDA = max(
    (r.version for r in load_table().select("plugin", "cuda")), key=versions.sort_key
)


def test_bare_py_jax_is_the_newest_release_for_the_cpu(spack):
    graph = spack.solve("py-jax")
    assert graph["py-jax"]["version"] == graph["py-jaxlib"]["version"] == NEWEST
    assert not {"hip", "cuda", "bazel", "llvm"} & set(graph)


@pytest.mark.parametrize(
    "spec, plugin, pjrt",
    [
        ("py-jax+rocm ^hip@7.2.0", "jax_rocm7_plugin-0.10.2-", "jax_rocm7_pjrt-0.10.2-"),
        (
            "py-jax ^py-jaxlib+rocm ^hip@7.2.0",
            "jax_rocm7_plugin-0.10.2-",
            "jax_rocm7_pjrt-0.10.2-",
        ),
        (
            "py-jax+rocm+older_rocm ^hip@7.2.0",
            "jax_rocm7_plugin-0.11.2-",
            "jax_rocm7_pjrt-0.11.2-",
        ),
        (
            "py-jax@0.11.2+rocm ^hip@10.0.0 ^python@3.13",
            "jax_rocm10_plugin-0.11.2-cp313",
            "jax_rocm10_pjrt-0.11.2-",
        ),
        (
            "py-jax@0.9.2+rocm amdgpu_target=gfx90a:xnack-,gfx942",
            "jax_rocm7_plugin-0.9.2.post1-",
            "jax_rocm7_pjrt-0.9.2-",
        ),
        ("py-jax+rocm ^hip@6.3.4", "jax_rocm60_plugin-0.5.0-", "jax_rocm60_pjrt-0.5.0-"),
    ],
)
def test_the_wheels_for_a_rocm(spack, spec, plugin, pjrt):
    graph = spack.solve(spec)
    assert spacks.file_name(graph["py-jax-rocm-plugin"]).startswith(plugin)
    assert spacks.file_name(graph["py-jax-rocm-pjrt"]).startswith(pjrt)
    release = versions.base(graph["py-jax-rocm-plugin"]["version"])
    assert graph["py-jax"]["version"] == graph["py-jaxlib"]["version"] == release
    assert {graph[name]["version"] for name in components.ROCM if name in graph} == {
        graph["hip"]["version"]
    }
    assert graph["patchelf"]["version"] != "0.18.0"


def test_a_release_depends_on_what_it_links_and_no_more(spack):
    old, new = (set(spack.solve(f"py-jax@{v}+rocm")) for v in ("0.7.1", "0.11.2"))
    assert {"llvm-amdgpu", "rocrand", "numactl"} <= old - new
    assert "amdsmi" in new - old


@pytest.mark.parametrize(
    "spec, reason",
    [
        ("py-jax@0.4.30+rocm", "has no ROCm plugin"),
        slow("py-jax@0.7.1+rocm ^hip@7.0.2", "needs ROCm 7.1 or newer"),
        slow("py-jax@0.12.0+rocm+older_rocm ^hip@7.2.0", "needs ROCm 7.14 or newer"),
        ("py-jax@0.11.2+rocm ^hip@7.2.0", "try +older_rocm"),
        ("py-jax@0.10.2+rocm ^hip@10.0.0", "wheels for ROCm 7 only"),
        ("py-jax@0.9.2+rocm amdgpu_target=gfx906", "gfx12-generic; build it from source"),
        ("py-jax+rocm amdgpu_target=gfx950 ^hip@6.4.3", "gfx950 needs ROCm 7.0"),
        ("py-jax+rocm ^hip@7.2.0 ^rocblas@7.2.3", "rocblas must be of the same ROCm release"),
        slow(
            "py-jax+rocm ^hip@7.2.0 ^hipsolver@7.1.1", "hipsolver must be of the same ROCm release"
        ),
        ("py-jax@0.10.2+rocm ^python@3.15", "is for Python 3.11-3.14"),
        slow("py-jax@0.12.0+rocm ^python@3.14+freethreading", "is for Python 3.12-3.15"),
        slow("py-jax@0.10.2 ^py-jaxlib@0.9.2", "this jax imports only with py-jaxlib@"),
        # For the CPU, this jax would take that jaxlib.
        ("py-jax@0.10.2+rocm ^py-jaxlib@0.10.1", "must be of the same JAX release, 0.10.2"),
        slow("py-jax@0.12.2 ^py-ml-dtypes@0.5.1", "needs ml-dtypes 0.7 or newer"),
        slow("py-jax@0.11.2+cuda ^cuda@12 ^cudnn@9.8", "needs cudnn 9.10.2.21 to 9.x"),
        slow("py-mpi4jax@0.9 %py-setuptools@80", "needs setuptools 82.0.1 or newer"),
        ("py-jax+rocm+cuda", "choose +rocm or +cuda"),
        slow("py-jax@0.8.0+rocm amdgpu_target=gfx942", "has no wheel; build it from source"),
        ("py-jaxlib@0.5.2", "has no wheel; build it from source"),
        (
            "py-jax+rocm ^py-jax-rocm-plugin build_system=bazel",
            "as in amdgpu_target=gfx90a,gfx942",
        ),
        ("py-jaxlib+rocm build_system=bazel", "as in amdgpu_target=gfx90a,gfx942"),
        (
            "py-jax-rocm-pjrt@0.6.0 build_system=bazel amdgpu_target=gfx942 ^hip@6.2.4",
            "types from ROCm 6.3",
        ),
        (
            "py-jax-rocm-pjrt@0.8.1 build_system=bazel amdgpu_target=gfx942 ^hip@7.2.0",
            "for ROCm 6 only",
        ),
        (
            "py-jax-rocm-pjrt@0.10.2 build_system=bazel amdgpu_target=gfx942 ^hip@7.0.2",
            "before 7.1",
        ),
        (
            "py-jax-rocm-pjrt@0.8.0 build_system=bazel amdgpu_target=gfx950 ^hip@6.4.3",
            "gfx950 needs ROCm 7.0",
        ),
        (
            "py-jax-rocm-pjrt@0.8.2 build_system=bazel amdgpu_target=gfx942 ^hip@10.0.0",
            "from before ROCm 7.9 and 10",
        ),
        (
            "py-jax-rocm-pjrt@0.8.0 build_system=bazel amdgpu_target=gfx942 ^hip@7.14.0",
            "from before ROCm 7.9 and 10",
        ),
        ("py-jax-rocm-pjrt@0.11.1 build_system=bazel amdgpu_target=gfx942", "xla PR 48815"),
        ("py-jaxlib@0.12.1 build_system=bazel ^bazel@9", "depends on bazel@8.7.0:8"),
        ("py-jax-cuda-plugin build_system=bazel", "as in cuda_arch=80,90"),
        ("py-jax@0.6.0+cuda ^cuda@13", "wheels for CUDA 12 only"),
        slow("py-jax@0.11.2+cuda ^cuda@12.0", "needs CUDA 12.1 or newer"),
        (
            "py-jax-cuda-plugin@0.11.2 build_system=bazel cuda_arch=90 ^cuda@12.0",
            "needs CUDA 12.1 or newer",
        ),
        ("py-jax-rocm-pjrt@0.9.2 build_system=bazel ^python@3.15", "builds for Python 3.11-3.14"),
    ],
)
def test_refusals_say_why(spack, spec, reason):
    assert reason not in spec, "Spack repeats the spec in any refusal"
    assert reason in spack.refusal(spec)


@pytest.mark.parametrize(
    "spec, package, allowed",
    [
        ("py-jax@0.10.2+rocm", "py-jax-rocm-plugin", {"0.10.2"}),
        ("py-jax@0.10.1+rocm", "py-jax-rocm-plugin", {"0.10.1", "0.10.1.post1"}),
        ("py-jax@0.10.2+rocm", "py-jaxlib", {"0.10.2"}),
        ("py-jax@0.10.2", "py-jaxlib", {"0.10.1", "0.10.2"}),
        ("py-jax@=0.9.0", "py-jaxlib", {"0.9.0"}),
        ("py-jax@0.4.25", "py-numpy", {"1.26.4"}),
        ("py-jax@0.4.26", "py-numpy", {"1.26.4", "2.3.0"}),
        ("py-jax@0.11.2+cuda", "cudnn", {"9.12.0.46-13"}),
    ],
)
def test_the_versions_of_a_dependency_that_can_be_had(spack, spec, package, allowed):
    """A bound has no message of ours, so these look at every solution."""
    assert {s[package] for s in spack.ask("every_solution", spec, [package])} == allowed


def test_a_missing_wheel_never_becomes_a_source_build(spack):
    for spec in ("py-jax+rocm", "py-jax@0.4.21:", "py-jax@0.4.21:+cuda"):
        solutions = spack.ask("every_solution", spec, ["py-jax"])
        assert solutions, spec
        assert not any("source" in solution for solution in solutions), spec


@pytest.mark.parametrize("version", ["0.4.23", "0.4.25", "0.4.26"])
def test_the_caps_on_numpy_and_scipy_are_those_that_pip_gets(spack, version):
    graph = spack.solve(f"py-jax@{version}")
    capped = {
        "numpy<2": graph["py-numpy"]["version"] == "1.26.4",
        "scipy<1.13": graph["py-scipy"]["version"] == "1.12.0",
    }
    assert [cap for cap in capped if capped[cap]] == version_caps(version)


def test_jax_takes_the_newest_jaxlib_that_has_a_wheel(spack):
    assert spack.solve("py-jax@0.5.2")["py-jaxlib"]["version"] == "0.5.1"


def test_releases_that_exist_only_as_source(spack):
    graph = spack.solve("py-jax@0.4.7")
    assert spacks.file_name(graph["py-jax"]) == "jax-0.4.7.tar.gz"
    assert spacks.file_name(graph["py-jaxlib"]) == "jaxlib-v0.4.7.tar.gz"
    assert graph["bazel"]["version"] == "5.4.0"
    graph = spack.solve("py-jax@0.4.16 ^py-jaxlib+cuda cuda_arch=80")
    assert {"--enable_cuda", "--cuda_compute_capabilities=8.0"} <= set(graph["py-jaxlib"]["args"])


@pytest.mark.parametrize("cuda", ["12", "13"])
def test_cuda_as_builtins_dependents_spell_it(spack, cuda):
    graph = spack.solve(f"py-jax ^py-jaxlib+cuda cuda_arch=90 ^cuda@{cuda}")
    assert spacks.file_name(graph["py-jax-cuda-plugin"]).startswith(
        f"jax_cuda{cuda}_plugin-{NEWEST_FOR_CUDA}-"
    )
    assert graph["py-jax-cuda-pjrt"]["variants"]["cuda_arch"] == ["90"]
    assert "nccl" in graph
    assert "nccl" not in spack.solve(f"py-jaxlib+cuda~nccl ^cuda@{cuda}")


@pytest.mark.parametrize("name", layouts.NAMES)
@pytest.mark.slow
def test_spack_takes_the_externals_of_each_layout(tmp_path, name):
    given, expected = layouts.make(tmp_path / "rocm", name)
    (tmp_path / "found.yaml").write_text(spack_jax("externals", given).stdout)
    version = next(iter(expected)).partition("@")[2]
    with spacks.Spack(tmp_path) as spack:
        spack("config", "add", "-f", tmp_path / "found.yaml")
        graph = spack.solve(f"py-jax+rocm ^hip@={version}")
    found = {
        (graph[name]["version"], graph[name]["external"])
        for name in components.ROCM
        if name in graph
    }
    assert found == {(version, True)}


@pytest.mark.slow
def test_a_sites_preference_for_rocm_holds(tmp_path, rocm7):
    packages = spacks.rocm(dict.fromkeys(components.ROCM, rocm7), "7.2.0")
    packages["all"] = {"variants": "+rocm amdgpu_target=gfx90a"}
    with spacks.Spack(tmp_path, packages) as spack:
        for spec in ("py-jax", "py-jaxlib", "py-jax ^py-jaxlib+rocm"):
            graph = spack.solve(spec)
            assert graph["py-jaxlib"]["version"] == "0.10.2"
            assert "py-jax-rocm-plugin" in graph
        for spec, newest in (("py-jax~rocm", NEWEST), ("py-jax+cuda~rocm", NEWEST_FOR_CUDA)):
            graph = spack.solve(spec)
            assert graph["py-jax"]["version"] == newest
            assert "hip" not in graph
        assert "+cuda~rocm" in spack.refusal("py-jax+cuda")


@pytest.mark.parametrize("package", ["py-jax", "py-jaxlib"])
def test_an_amd_gpu_turns_rocm_on_and_reaches_the_pjrt(spack, package):
    graph = spack.solve(f"{package} amdgpu_target=gfx90a,gfx942")
    for name in ("py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt"):
        assert graph[name]["variants"]["amdgpu_target"] == ["gfx90a", "gfx942"]


def test_an_nvidia_gpu_reaches_the_pjrt(spack):
    graph = spack.solve("py-jax+cuda cuda_arch=80,90")
    for name in ("py-jaxlib", "py-jax-cuda-plugin", "py-jax-cuda-pjrt"):
        assert graph[name]["variants"]["cuda_arch"] == ["80", "90"]
