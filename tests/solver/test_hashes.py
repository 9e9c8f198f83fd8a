"""A hash changes when what is installed does, and never otherwise.

Spack rebuilds whatever gets a new hash, and a site's modules and build caches are named by them.
Each spec is solved once. Spack then hashes those solutions under each edited copy of the project,
and says what the copy's directives make of them.
"""

import json

import pytest

from spack_repo.jax_rocm.table.loading import load_table
from support import HERE, copy_of_project, edits, spacks, tables
from support.edits import CUDA_PJRT, ROCM_PJRT, SHARED, TABLE, edit

BELOW = "^python@3.12 ^py-ml-dtypes@0.5.1"
#: Between them they hold each of JAX's recipes.
WHEELS = {
    "rocm": f"py-jax@=0.10.2+rocm amdgpu_target=gfx90a ^hip@7.2.0 {BELOW}",
    "cuda": f"py-jax@=0.10.2+cuda ^cuda@12.9 {BELOW}",
}
FOR_NVIDIA = "build_system=bazel cuda_arch=90"
SPECS = {
    **WHEELS,
    "rocm build": "py-jaxlib@=0.10.2+rocm build_system=bazel amdgpu_target=gfx90a ^hip@7.2.0",
    "cuda build": f"py-jax@=0.10.2+cuda {FOR_NVIDIA} ^py-jaxlib build_system=bazel ^cuda@12.9",
    "old cuda build": f"py-jaxlib@=0.4.25+cuda {FOR_NVIDIA}",
    "flax": "py-flax@=0.12.8 ^py-jax@=0.10.2 ^python@3.12",
}


@pytest.fixture(scope="module")
def solutions(spack):
    return {case: spack.ask("frozen", spec) for case, spec in SPECS.items()}


def hashed(spack, solutions):
    """What Spack says of each of our packages, under keys such as `rocm py-jax`."""
    return {
        f"{case} {name}": facts
        for case, solution in solutions.items()
        for name, facts in spack.ask("hash_anew", solution).items()
    }


@pytest.fixture(scope="module")
def before(spack, solutions):
    return hashed(spack, solutions)


@pytest.fixture
def project(tmp_path):
    return copy_of_project(tmp_path / "project")


@pytest.fixture
def changed(before, solutions, project, tmp_path):
    """Lists the packages that the edits so far would have a site install again."""

    def find():
        with spacks.Spack(tmp_path / "spack", project=project) as spack:
            after = hashed(spack, solutions)
        return {name for name in before if after[name] != before[name]}

    return find


def of_solver(solutions, cases):
    return {
        f"{case} {node['name']}": node["hash"]
        for case in cases
        for node in solutions[case]["spec"]["nodes"]
        if node["namespace"] == "jax_rocm"
    }


def test_the_hashes_are_the_recorded_ones(solutions):
    now = of_solver(solutions, WHEELS)
    assert json.loads((HERE.parent / "data/hashes.json").read_text()) == now, (
        "Every site would install these again. If what they install has changed, record "
        + json.dumps(now)
    )


def test_hashing_anew_gives_what_the_solver_gave(solutions, before):
    assert {name: facts["hash"] for name, facts in before.items()} == of_solver(solutions, SPECS)


def test_a_new_release_with_a_new_gpu_and_tree(project, changed):
    releases = tables.release("0.99.0", built_on="7.20", targets=["gfx1399"])
    releases += tables.release("0.99.1+site1")
    edits.grow(project, releases=releases, sources=[tables.tree("0.99.0")])
    assert changed() == set()


def test_a_new_release_of_flax_and_its_trial(project, changed):
    edits.add_flax(project)
    assert changed() == set()


def test_a_library_that_only_a_newer_release_needs(project, changed):
    edits.add_jax_with_new_needs(project)
    assert changed() == set()


def test_one_that_an_installed_release_needs_is_a_change(project, changed):
    """Spack hashes no directive, so only another solution would show this one."""
    after = '    catalog = Catalog("jax")\n'
    edit(
        project,
        "packages/py_jax/package.py",
        after,
        f'{after}    depends_on("git", when="+rocm")\n',
    )
    assert changed() == {"rocm py-jax"}


def test_new_wording(project, changed):
    edit(project, "packages/py_jax/package.py", "choose +rocm or +cuda", "pick +rocm or +cuda")
    edit(project, "packages/py_jax/package.py", "Run on AMD GPUs", "Use AMD's GPUs")
    edit(project, "packages/py_jaxlib/package.py", "name your GPUs", "say which GPUs")
    edit(project, ROCM_PJRT, "XLA's PJRT runtime", "The PJRT runtime")
    edit(project, f"{SHARED}/rules/toolkits.py", "use that or newer", "take a newer one")
    edit(project, ROCM_PJRT, "must name its GPUs", "needs its GPUs")
    edit(project, f"{SHARED}/directives/refusals.py", "this release has no wheel", "no wheel")
    assert changed() == set()


def add_flag(project, recipe, after):
    edit(project, recipe, f'"{after}', f'"--verbose", f"{after}')


def test_a_bazel_flag_changes_the_source_builds_alone(before, project, changed):
    add_flag(project, ROCM_PJRT, "--rocm_path=")
    add_flag(project, CUDA_PJRT, "--cuda_compute_capabilities=")
    assert changed() == {name for name in before if name.startswith(("rocm build", "cuda build"))}


def test_so_does_one_for_jax(project, changed):
    add_flag(project, "packages/py_jax/package.py", "--wheels=jax")
    assert changed() == {"cuda build py-jax"}


def test_so_does_one_for_the_cuda_inside_an_old_jaxlib(project, changed):
    add_flag(project, "packages/py_jaxlib/package.py", "--cuda_compute_capabilities=")
    found = changed()
    assert "old cuda build py-jaxlib" in found
    assert [name for name in found if " build " not in name] == []


def test_install_revision_changes_a_package_and_those_above_it(project, changed):
    for recipe in (ROCM_PJRT, "packages/py_jax_cuda_plugin/package.py"):
        edit(project, recipe, "install_revision = ", "install_revision = 1 + ")
    of_rocm = ("py-jax-rocm-pjrt", "py-jax-rocm-plugin", "py-jaxlib")
    of_cuda = ("py-jax-cuda-plugin", "py-jaxlib", "py-jax")
    assert changed() == {
        "rocm py-jax",
        *(f"{case} {name}" for case in ("rocm", "rocm build") for name in of_rocm),
        *(f"{case} {name}" for case in ("cuda", "cuda build") for name in of_cuda),
    }


def test_a_checksum_changes_its_own_file_and_no_other(project, changed):
    """The solutions are for Python 3.12, so CUDA's is not the file that changes."""
    for name, python in (("jax_rocm7_plugin", "3.12"), ("jax_cuda12_plugin", "3.13")):
        file = load_table().get(name, "0.10.2").wheel(python, "linux-x86_64")
        edit(project, TABLE, file.sha256, "0" * 64)
    assert changed() == {"rocm py-jax-rocm-plugin", "rocm py-jaxlib", "rocm py-jax"}
