"""The libraries' recipes in the solver, in front of builtin's own recipes of those names."""

import shutil

import pytest

from spack_jax.resolve.libraries import Stack
from spack_jax.spack_driver import pinned
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.loading import load_table
from support import mpi, slow, spacks, tables

HIDDEN = ["flax", "optax", "orbax_checkpoint", "chex", "tensorstore", "absl_py", "equinox"]


@pytest.fixture(scope="module")
def spack(folder):
    with spacks.Spack(folder, own_stub=True) as spack:
        recipes = folder / "stub/spack_repo/builtin/packages"
        for name in HIDDEN:
            shutil.copytree(
                pinned.builtin_repository() / f"packages/py_{name}", recipes / f"py_{name}"
            )
        yield spack


@pytest.mark.parametrize(
    "spec, cause",
    [
        ("py-flax@0.12.8 ^py-jax@0.11.2", "flax 0.12.8 fails on this JAX (AttributeError: module"),
        ("py-flax@0.8.5 ^py-jax@0.10.2", "this release fails on JAX 0.4.36 and newer"),
        ("py-optax@0.2.9 ^py-jax@0.5.3", "optax 0.2.9 has not been tried on this JAX"),
    ],
)
def test_what_has_not_passed_is_refused(spack, spec, cause):
    assert cause in spack.refusal(spec)


@pytest.mark.parametrize(
    "rocm, jax, orbax", [("6.3.4", "0.5.0", "0.11.23"), slow("6.4.3", "0.4.35", "0.11.5")]
)
def test_rocm_6_has_wheels_of_the_libraries(spack, rocm, jax, orbax):
    graph = spack.solve(f"py-flax ^py-jax@{jax}+rocm ^hip@{rocm} ^python@3.12")
    assert graph["py-orbax-checkpoint"]["version"] == orbax
    assert graph["py-flax"]["variants"]["build_system"] == "wheel"


def test_nothing_is_compiled_and_no_cloud_client_comes_along(spack):
    graph = spack.solve("py-flax ^py-jax+rocm ^hip@7.2.0 ^python@3.12")
    assert (graph["py-flax"]["version"], graph["py-jax"]["version"]) == ("0.12.8", "0.10.2")
    ours = [node for node in graph.values() if "source" in node]
    assert len(ours) == 10
    assert all(node["source"]["url"].endswith(".whl") for node in ours)
    assert not [name for name in graph if name in ("bazel", "py-pip") or "google" in name]


@pytest.mark.parametrize("name", ["flax", slow("diffrax")])
def test_the_solver_and_the_commands_agree(spack, name):
    known, package = load_table(), f"py-{name}"
    spec = f"{package} build_system=wheel ^py-jax~rocm~cuda ^python@3.12"
    solved = spack.ask("every_solution", spec, [package, "py-jax"])
    offered = {
        (jax.version, release.version)
        for jax in known.select("jax")
        for release in Stack(known, Site("3.12", "linux-x86_64"), jax.version).fitting()[name]
    }
    assert {(each["py-jax"], each[package]) for each in solved} == offered
    assert len(offered) > 15


def test_builtins_versions_keep_their_files_and_their_needs(spack):
    graph = spack.solve("py-flax@0.8.5 ^py-tensorstore@0.1.54 ^python@3.11")
    assert within(graph["py-jax"]["version"], "0.4.27:0.4.35")
    assert graph["py-flax"]["variants"]["build_system"] == "python_pip"
    assert graph["py-flax"]["source"]["url"].endswith("/flax-0.8.5.tar.gz")
    assert {"bazel", "py-setuptools-scm"} <= set(graph["py-tensorstore"]["dependencies"])


def test_a_version_that_became_a_wheel_can_still_be_built_as_in_builtin(spack):
    """Lock files have it so."""
    equinox = spack.solve("py-equinox@0.11.10 build_system=python_pip ^py-jax@0.4.26")[
        "py-equinox"
    ]
    assert equinox["source"]["url"].endswith("/equinox-0.11.10.tar.gz")
    recipe = (pinned.builtin_repository() / "packages/py_equinox/package.py").read_text()
    assert equinox["source"]["sha256"] in recipe


@pytest.mark.parametrize("version", ["0.13.8", "0.13.4"])
def test_equinox_keeps_its_cuda_variant(spack, version):
    graph = spack.solve(f"py-equinox@{version}+cuda cuda_arch=80 ^python@3.12")
    assert graph["py-jaxlib"]["variants"]["cuda"]
    assert "py-jax-cuda-plugin" in graph


def test_mpi4jax_has_the_bridge_of_its_jax(spack):
    for flag in ("+rocm", "~rocm"):
        graph = spack.solve(f"py-mpi4jax ^py-jax{flag}")
        assert graph["py-mpi4jax"]["variants"]["rocm"] == (flag == "+rocm")
        assert ("patches" in graph["py-mpi4jax"]["variants"]) == (flag == "+rocm")


@pytest.mark.slow
def test_mpi4jax_stays_with_the_newest_jax_that_it_was_tried_on(tmp_path):
    table = tables.write(tmp_path / "releases.json", tables.release("0.99.0"))
    with spacks.Spack(tmp_path, SPACK_JAX_RELEASES=table) as spack:
        graph = spack.solve("py-mpi4jax@0.9 ^py-jax~rocm~cuda ^python@3.12")
        refusal = spack.refusal("py-mpi4jax@0.9 ^py-jax@0.99.0")
    assert graph["py-jax"]["version"] == mpi.NEWEST_JAX
    assert "has not been tried on that JAX" in refusal
