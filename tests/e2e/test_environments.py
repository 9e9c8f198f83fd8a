"""Each example, and some of builtin's dependents, solved, most with the real builtin."""

import json
import shutil

import pytest
import yaml

from spack_jax import ROOT
from spack_jax.spack_driver import externals
from spack_repo.jax_rocm.toolkit import components
from spack_repo.jax_rocm.toolkit.discovery import open_toolkit
from support import mock_rocm, slow, spacks

OURS = ["py-jax", "py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt"]
TOOLS = {"bazel": "7.7.1", "git": "2.39.5", "xxd-standalone": "8.2.1201"}
ON_VENDOR_ROCM = {
    "mi250x": "gfx90a",
    "mi300": "gfx942",
    "mi355x": "gfx950",
    "ci": "none",
    "modules": "none",
}


def declared(versions):
    return {name: spacks.external(f"{name}@{v}", "/usr") for name, v in versions.items()}


def on_rocm(folder, version):
    mock_rocm.build(folder / "rocm", version)
    rocm = externals.of_rocm([open_toolkit("rocm", [str(folder / "rocm")])])
    return {**spacks.python(), **rocm}


def vendor(folder, version, others=None, buildable=(), compiler=False):
    packages = {**on_rocm(folder, version), **declared(others or {})}
    return spacks.Spack(
        folder, packages, stub=False, fence=[*OURS, "jax-venv", *buildable], compiler=compiler
    )


def concretized(spack, name):
    env = shutil.copytree(ROOT / "environments" / name, spack.folder / name)
    if "$module" in (env / "spack.yaml").read_text():
        spack.write_env(env, "--python=spack")  # so that the site's externals are all there is
    else:
        spack("-e", env, "concretize")
    nodes = list(json.loads((env / "spack.lock").read_text())["concrete_specs"].values())
    assert [node["name"] for node in nodes].count("hip") == 1
    return {node["name"]: node for node in nodes}


@pytest.fixture(scope="module")
def on_7_2(folder):
    return vendor(folder, "7.2.0", TOOLS)


@pytest.fixture(scope="module")
def on_the_stub(folder):
    return spacks.Spack(folder / "quick", on_rocm(folder / "quick", "7.2.0"))


def test_every_example_has_a_test():
    others = {"source-build", "libfabric", "spack-built-rocm", "gitlab", "training"}
    assert {path.name for path in (ROOT / "environments").iterdir()} == {*ON_VENDOR_ROCM, *others}


@pytest.mark.parametrize(
    "name, site",
    [
        ("mi250x", "on_the_stub"),
        *(slow(name, "on_the_stub") for name in ("mi300", "mi355x")),
        *(slow(name, "on_7_2") for name in ("mi355x", "ci")),
    ],
)
def test_on_a_vendor_rocm(request, name, site):
    """test_modules_and_views.py installs an example on such a ROCm under the real builtin."""
    graph = concretized(request.getfixturevalue(site), name)
    assert {name for name, node in graph.items() if "external" not in node} == {*OURS, "jax-venv"}
    assert graph["py-jax-rocm-plugin"]["version"] == "0.10.2"
    assert graph["py-jax-rocm-pjrt"]["parameters"]["amdgpu_target"] == [ON_VENDOR_ROCM[name]]


@pytest.mark.slow
def test_a_source_build(on_7_2):
    graph = concretized(on_7_2, "source-build")
    assert [graph[name]["parameters"]["build_system"] for name in OURS] == ["wheel"] * 2 + [
        "bazel"
    ] * 2
    assert graph["py-jax-rocm-pjrt"]["parameters"]["amdgpu_target"] == ["gfx90a", "gfx942"]


@pytest.mark.slow
def test_a_source_build_on_rocm_10(tmp_path):
    with vendor(tmp_path, "10.0.0", TOOLS) as spack:
        graph = spack.solve(
            "py-jax@0.10.0+rocm amdgpu_target=gfx942 ^py-jax-rocm-plugin build_system=bazel"
        )
    assert f"--rocm_path={tmp_path}/rocm" in graph["py-jax-rocm-pjrt"]["args"]


@pytest.mark.slow
def test_gitlab(on_7_2, tmp_path):
    env = shutil.copytree(ROOT / "environments/gitlab", tmp_path / "env")
    options = [
        "--output-file",
        tmp_path / "pipeline.yml",
        "--artifacts-root",
        tmp_path / "artifacts",
    ]
    on_7_2(
        "-e",
        env,
        "ci",
        "generate",
        *options,
        SPACK_JAX_BUILD_CACHE=tmp_path / "cache",
        CI_PROJECT_DIR=tmp_path,
    )
    jobs = yaml.safe_load((tmp_path / "pipeline.yml").read_text())
    assert {name.partition("@")[0] for name in jobs if "@" in name} == set(OURS)


@pytest.mark.slow
def test_libfabric(tmp_path):
    site = {"libfabric": "1.22.0", "cray-mpich": "8.1.30", "hwloc": "2.11.1", "gmake": "4.3"}
    site.update(autoconf="2.71", automake="1.16.5", libtool="2.4.7")
    buildable = [
        "aws-ofi-nccl",
        "compiler-wrapper",
        "gcc-runtime",
        "glibc",
        "gnuconfig",
    ]
    graph = concretized(vendor(tmp_path, "7.2.0", site, buildable, compiler=True), "libfabric")
    assert graph["aws-ofi-nccl"]["parameters"]["rocm"]
    assert "py-jax-rocm-plugin" in graph


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """Nothing but GCC."""
    with spacks.Spack(
        tmp_path_factory.mktemp("bare"), spacks.gcc(fortran=True), stub=False
    ) as spack:
        yield spack


@pytest.mark.slow
def test_rocm_built_by_spack(bare):
    graph = concretized(bare, "spack-built-rocm")
    rocm = [node for name, node in graph.items() if name in components.ROCM]
    assert {(node["version"], "external" in node) for node in rocm} == {("7.2.3", False)}
    for name in ("rocblas", "rocsolver", "rccl", "hipblaslt", "py-jax-rocm-pjrt"):
        assert graph[name]["parameters"]["amdgpu_target"] == ["gfx90a"]


@pytest.mark.slow
def test_a_source_build_on_rocm_built_by_spack(bare):
    graph = bare.solve(
        "py-jax+rocm amdgpu_target=gfx942 ^py-jax-rocm-plugin build_system=bazel ^hip@7.2.3"
    )
    assert graph["py-jax"]["version"] == "0.11.0"
    assert not graph["hip"]["external"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec, jax", [("py-equinox@0.11.9+cuda cuda_arch=80", "0.4.26"), ("py-numba4jax", "0.4.30")]
)
def test_builtins_dependents(bare, spec, jax):
    graph = bare.solve(spec)
    assert graph["py-jax"]["version"] == jax
    assert graph["py-jaxlib"]["variants"]["build_system"] == "wheel"
    assert ("py-jax-cuda-plugin" in graph) == ("+cuda" in spec)
