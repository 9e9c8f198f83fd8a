"""What a new entry of the table becomes in the solver. tests/e2e installs the same libraries."""

from support import copy_of_project, edits, libraries, spacks, stub_builtin


def test_bounds_on_jax_extras_and_the_stable_abi(tmp_path):
    project = copy_of_project(tmp_path / "project")
    libraries.add(project, tmp_path / "wheels")
    table = tmp_path / "wheels/releases.json"
    with spacks.Spack(tmp_path, project=project, SPACK_JAX_RELEASES=table) as spack:
        solutions = spack.ask("every_solution", "py-space-saver", ["py-jax", "py-quick"])
        assert solutions == [{"py-jax": "0.99.0", "py-quick": "2.0"}]
        assert "py-quick" not in spack.solve("py-space-store")
        assert "py-quick" in spack.solve("py-space-store+fast ^python@3.15")
        for python in ("3.9", "3.14+freethreading"):
            assert "is for Python 3.10 or newer" in spack.refusal(f"py-quick ^python@{python}")


def test_new_releases_are_taken_with_what_they_need(tmp_path):
    project = copy_of_project(tmp_path / "project")
    edits.add_flax(project)
    edits.add_jax_with_new_needs(project)
    with spacks.Spack(tmp_path, project=project, own_stub=True) as spack:
        stub_builtin.add_component(tmp_path / "stub", "rocshmem")
        assert spack.solve("py-flax")["py-flax"]["version"] == "0.99.0"
        assert {"rocshmem", "py-build"} <= set(spack.solve("py-jax@0.99.0+rocm"))
