"""A hash changes when what is installed does, and never otherwise.

Spack rebuilds whatever gets a new hash, and a site's modules and build caches are named by them.
"""

import json

import pytest

from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.table.reading import read_table
from support import HERE, copy_of_project, spacks, tables

#: Between them they hold every recipe.
WHEELS = {
    "rocm": "py-jax@=0.10.2+rocm amdgpu_target=gfx90a ^hip@7.2.0 ^python@3.12",
    "cuda": "py-jax@=0.10.2+cuda ^cuda@12.9 ^python@3.12",
}
FOR_NVIDIA = "build_system=bazel cuda_arch=90"
SOURCE_BUILDS = {
    "rocm build": "py-jaxlib@=0.10.2+rocm build_system=bazel amdgpu_target=gfx90a ^hip@7.2.0",
    "cuda build": f"py-jax@=0.10.2+cuda {FOR_NVIDIA} ^py-jaxlib build_system=bazel ^cuda@12.9",
    "old cuda build": f"py-jaxlib@=0.4.25+cuda {FOR_NVIDIA}",
}
ROCM_PJRT, CUDA_PJRT = (f"packages/py_jax_{gpu}_pjrt/package.py" for gpu in ("rocm", "cuda"))
SHARED = "spack_repo/jax_rocm"


def hashes(folder, project, specs):
    """Of our packages, as `case package`."""
    with spacks.Spack(folder / "spack", project=project) as spack:
        graphs = {case: spack.ask("solve_on", "x86_64", spec) for case, spec in specs.items()}
    assert not [graph for graph in graphs.values() if "error" in graph]
    return {
        f"{case} {name}": node["hash"]
        for case, graph in graphs.items()
        for name, node in graph.items()
        if name.startswith("py-jax")
    }


@pytest.fixture(scope="module")
def before(folder):
    return hashes(folder, copy_of_project(folder / "project"), {**WHEELS, **SOURCE_BUILDS})


@pytest.fixture
def project(tmp_path):
    return copy_of_project(tmp_path / "project")


def changed(before, project, specs=WHEELS):
    after = hashes(project.parent, project, specs)
    return {name for name in after if after[name] != before[name]}


def edit(project, name, old, new):
    text = (project / name).read_text()
    assert old in text, f"{name} no longer has {old!r}"
    (project / name).write_text(text.replace(old, new))


def grow(project, releases, trees=()):
    path = project / SHARED / "releases.json"
    known = json.loads(path.read_text())
    tables.write(path, known["releases"] + releases, [*known["sources"], *trees])
    assert read_table(str(path)).get("jax", "0.99.0")


def test_the_hashes_are_the_recorded_ones(before):
    now = {name: value for name, value in before.items() if "build" not in name}
    assert json.loads((HERE.parent / "data/hashes.json").read_text()) == now, (
        "Every site would install these again. If what they install has changed, record "
        + json.dumps(now)
    )


def test_a_new_release_with_a_new_gpu_and_tree(before, project):
    releases = tables.release("0.99.0", built_on="7.20", targets=["gfx1399"])
    grow(project, releases + tables.release("0.99.1+site1"), [tables.tree("0.99.0")])
    assert not changed(before, project)


def test_a_new_release_of_flax_and_its_trial(project):
    def of_flax(folder):
        with spacks.Spack(project.parent / folder, project=project) as spack:
            graph = spack.solve("py-flax@=0.12.8 ^py-jax@=0.10.2 ^python@3.12")
            return graph["py-flax"]["hash"], spack.solve("py-flax")["py-flax"]["version"]

    first, _ = of_flax("first")
    path = project / SHARED / "releases.json"
    known = json.loads(path.read_text())
    (newest,) = (r for r in known["releases"] if (r["name"], r["version"]) == ("flax", "0.12.8"))
    known["releases"].append(json.loads(json.dumps(newest).replace("0.12.8", "0.99.0")))
    trial = {"name": "flax", "version": "0.99.0", "passed": ["0.10.2"], "failed": {}}
    known["trials"].append(trial)
    path.write_text(json.dumps(known))
    assert of_flax("later") == (first, "0.99.0")


def test_a_library_that_only_a_newer_release_needs(before, project):
    edit(
        project,
        f"{SHARED}/toolkit/components.py",
        '    "rocrand":',
        '    "rocshmem": Component(("rocshmem",)),\n    "rocrand":',
    )
    edit(project, f"{SHARED}/rules/needs.py", '"scipy", "ml', '"scipy", "build", "ml')
    edit(project, ROCM_PJRT, '"amdsmi", "hips', '"amdsmi", "rocshmem", "hips')
    jax, *others = tables.release("0.99.0", links=["librocshmem.so.1"])
    jax["requires"].append(["build", ""])
    grow(project, [jax, *others])
    with spacks.Spack(project.parent / "new", project=project, more_recipes=["rocshmem"]) as spack:
        assert {"rocshmem", "py-build"} <= set(spack.solve("py-jax@0.99.0+rocm"))
        after = {case: spack.ask("solve_on", "x86_64", spec) for case, spec in WHEELS.items()}
    for case, graph in after.items():
        assert graph["py-jax"]["hash"] == before[f"{case} py-jax"]


def test_new_wording(before, project):
    edit(project, "packages/py_jax/package.py", "choose +rocm or +cuda", "pick +rocm or +cuda")
    edit(project, "packages/py_jax/package.py", "Run on AMD GPUs", "Use AMD's GPUs")
    edit(project, "packages/py_jaxlib/package.py", "name your GPUs", "say which GPUs")
    edit(project, ROCM_PJRT, "XLA's PJRT runtime", "The PJRT runtime")
    edit(project, f"{SHARED}/rules/toolkits.py", "use that or newer", "take a newer one")
    edit(project, f"{SHARED}/directives/refusals.py", "must name its GPUs", "needs its GPUs")
    assert not changed(before, project)


def add_flag(project, recipe, after):
    edit(project, recipe, f'"{after}', f'"--verbose", f"{after}')


@pytest.mark.slow
def test_a_bazel_flag_changes_the_source_builds_alone(before, project):
    add_flag(project, ROCM_PJRT, "--rocm_path=")
    add_flag(project, CUDA_PJRT, "--cuda_compute_capabilities=")
    specs = {**WHEELS, **SOURCE_BUILDS}
    assert changed(before, project, specs) == {
        name for name in before if name.startswith(("rocm build", "cuda build"))
    }


def test_so_does_one_for_jax_or_for_the_cuda_inside_an_old_jaxlib(before, project):
    add_flag(project, "packages/py_jax/package.py", "--wheels=jax")
    add_flag(project, "packages/py_jaxlib/package.py", "--cuda_compute_capabilities=")
    specs = {"rocm": WHEELS["rocm"], "old cuda build": SOURCE_BUILDS["old cuda build"]}
    assert changed(before, project, specs) == {"old cuda build py-jaxlib"}


def test_install_revision_changes_a_package_and_those_above_it(before, project):
    for recipe in (ROCM_PJRT, "packages/py_jax_cuda_plugin/package.py"):
        edit(project, recipe, "install_revision = ", "install_revision = 1 + ")
    assert changed(before, project) == {
        *(f"rocm {name}" for name in ("py-jax-rocm-pjrt", "py-jax-rocm-plugin")),
        "cuda py-jax-cuda-plugin",
        *(f"{gpu} {name}" for gpu in ("rocm", "cuda") for name in ("py-jaxlib", "py-jax")),
    }


@pytest.mark.slow
def test_a_checksum_changes_its_own_file_and_no_other(before, project):
    plugin = load_table().get("jax_rocm7_plugin", "0.10.2")
    for python in ("3.13", "3.12"):
        checksum = plugin.wheel(python, "linux-x86_64").sha256
        edit(project, f"{SHARED}/releases.json", checksum, "0" * 64)
        expected = {"rocm py-jax-rocm-plugin", "rocm py-jaxlib", "rocm py-jax"}
        found = hashes(project.parent / python, project, {"rocm": WHEELS["rocm"]})
        differing = {name for name in found if found[name] != before[name]}
        assert differing == (expected if python == "3.12" else set())
