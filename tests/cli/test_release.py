"""`spack-jax release`, on a copy of the project and on a site's own table."""

import collections
import json

import pytest

from spack_repo.jax_rocm.table.loading import read_table
from support import (
    PYTHON,
    copy_of_project,
    environment,
    in_process,
    index,
    real,
    spack_jax,
    tables,
    tiny,
)


@pytest.fixture
def project(tmp_path):
    return copy_of_project(tmp_path / "project")


@pytest.fixture
def served(tmp_path):
    server = index.Index(tiny.release(tmp_path / "served", "0.99.0", "rocm11"))
    with server.serving() as server.url:
        yield server


def table_of(project):
    return project / "spack_repo/jax_rocm/releases.json"


def release(project, served, *arguments, **options):
    return spack_jax(
        "release", *arguments, "--index-url", f"{served.url}/simple", root=project, **options
    )


@pytest.fixture
def table(tmp_path):
    """A site's own, with nothing in it yet."""
    return tables.write(tmp_path / "site.json", [])


def add(table, served, *arguments, **options):
    places = ["--index-url", f"{served.url}/simple", "--table", table]
    return in_process.spack_jax("release", "add", *arguments, *places, **options)


def test_adding_only_adds(project, served):
    before = read_table(str(table_of(project)))
    assert (
        "missing: 1 files of jax_rocm11_pjrt 0.99.0"
        in release(project, served, "check", ok=False).stdout
    )
    release(project, served, "add", "0.99.0")
    after = read_table(str(table_of(project)))
    assert all(after.get(r.name, r.version).row == r.row for r in before.releases)
    assert len(after.releases) == len(before.releases) + 4
    assert after.get("jax_rocm11_pjrt", "0.99.0").links == ["libamdhip64.so.7"]
    assert (
        "| 0.99.0 | `jax_rocm11_plugin` |" in (project / "docs/reference/releases.md").read_text()
    )
    written = table_of(project).read_bytes()
    assert release(project, served, "add", "0.99.0").stdout == "nothing to add\n"
    assert table_of(project).read_bytes() == written
    assert release(project, served, "check", ok=False).stdout == (
        "untried: some libraries on jax 0.99.0; run `spack-jax release try`\n"
    )


def test_the_repositorys_own_table_is_up_to_date_with_an_index_of_nothing_new(project, tmp_path):
    tiny.jax(tmp_path / "old", "0.0.1")
    server = index.Index(tmp_path / "old")
    with server.serving() as server.url:
        assert "up to date" in release(project, server, "check").stdout


def test_what_is_skipped_is_said(table, served):
    tiny.plugin(served.folder, "0.0.0", "rocm11")
    tiny.plugin(served.folder, "0.99.1", "rocm11")
    served.yanked.add(tiny.jax(served.folder, "0.99.2").name)
    done = add(table, served, "--missing")
    for line in (
        "plugin 0.0.0: a placeholder",
        "plugin 0.99.1: it has no pjrt",
        "jax 0.99.2: yanked",
    ):
        assert line in done.stderr
    assert {line.split()[2] for line in done.stdout.splitlines()} == {"0.99.0:"}


def test_a_changed_file_is_reported_and_never_taken(project, served):
    release(project, served, "add", "0.99.0")
    before = table_of(project).read_bytes()
    tiny.jaxlib(served.folder, "0.99.0", extra={"jaxlib/new.py": ""})
    assert "changed checksum: jaxlib-0.99.0" in release(project, served, "check", ok=False).stdout
    assert "another checksum" in release(project, served, "add", "0.99.0", ok=False).stderr
    assert table_of(project).read_bytes() == before


def test_stale_docs(project, served):
    (project / "docs/reference/releases.md").write_text("# Releases\n")
    assert (
        "stale: docs/reference/releases.md" in release(project, served, "check", ok=False).stdout
    )


def test_a_library_with_no_known_spack_package_stops_it(table, served):
    before, soname = table.read_bytes(), "librocshmem.so.1"
    tiny.pjrt(served.folder, "0.99.0", "rocm11", needs=(soname,))
    assert f"needs {soname}, which no recipe" in add(table, served, "0.99.0", ok=False).stderr
    assert table.read_bytes() == before


@pytest.mark.parametrize("fault", [503, "short"])
def test_it_tries_again(table, served, fault):
    seen = collections.Counter()
    served.fault = lambda path: (
        seen.update([path]) or (fault if seen[path] == 1 and "pjrt" in path else None)
    )
    assert "added jax_rocm11_pjrt" in add(table, served, "0.99.0").stdout


@pytest.mark.parametrize(
    "fault, cause", [(500, "answered 500"), (403, "answered 403"), ("slow", "Timeout")]
)
def test_a_failure_leaves_the_table_whole(table, served, monkeypatch, fault, cause):
    monkeypatch.setattr("spack_jax.host.http.ATTEMPTS", 2)  # it pauses longer after each
    before = table.read_bytes()
    served.fault = lambda path: fault if "pjrt-0.99.0" in path else None
    assert cause in add(table, served, "0.99.0", "--timeout=0.5", ok=False).stderr
    assert table.read_bytes() == before


def test_a_proxy(table, served):
    env = environment(http_proxy=served.url, no_proxy="", NO_PROXY="")
    places = ["--index-url=http://index.invalid/simple", "--table", table]
    in_process.spack_jax("release", "add", "0.99.0", *places, env=env)
    assert served.requests
    assert all(r.startswith("http://index.invalid/") for r in served.requests)


def test_a_sites_own_table(tmp_path):
    tiny.plugin(tmp_path / "wheels", "0.10.0+rocm10.0.0", "rocm10")
    tiny.pjrt(tmp_path / "wheels", "0.10.0+rocm10.0.0", "rocm10")
    env = environment(SPACK_JAX_RELEASES=tmp_path / "site.json")
    in_process.spack_jax("release", "add", "--wheelhouse", tmp_path / "wheels", env=env)
    found = json.loads(
        in_process.spack_jax("versions", "--rocm=10.0.0", "--json", env=env).stdout
    )["releases"]
    (fitting,) = (v for v in found if v["version"] == "0.10.0")
    assert fitting["wheels"]["jax_rocm10_plugin"] == "0.10.0+rocm10.0.0"


def name_commit(served, version, commit):
    module = f"_git_hash: str | None = None\n_git_hash: str = {commit!r}\n"
    tiny.wheel(served.folder, "jax", version, contents={"jax/version.py": module})


def test_a_release_brings_the_tree_that_its_wheel_names(project, served):
    before = read_table(str(table_of(project))).sources
    name_commit(served, "0.99.0", "c" * 40)
    tiny.jaxlib(served.folder, "0.99.0", "cp399")
    assert "missing: the source tree of 0.99.0" in release(project, served, "check", ok=False).text
    assert (
        "check it against the tree's .bazelversion"
        in release(project, served, "add", "0.99.0").text
    )
    *old, tree = read_table(str(table_of(project))).sources
    assert old == before
    assert (tree.commit, tree.bazel) == ("c" * 40, before[-1].bazel)
    assert tree.pythons == [PYTHON, "3.99"]
    assert tree.git == before[-1].git
    assert "| 0.99.0 † | jax-ml/jax |" in (project / "docs/reference/releases.md").read_text()
    assert release(project, served, "add", "0.99.0").stdout == "nothing to add\n"


def test_a_new_trees_bazel_can_be_named(table, served):
    name_commit(served, "0.99.0", "c" * 40)
    assert "such as 8.7.0" in add(table, served, "0.99.0", "--bazel=9", ok=False).text
    add(table, served, "0.99.0", "--bazel=9.1.0\r\n")
    assert read_table(str(table)).sources[-1].bazel == "9.1.0"


def test_a_wheel_that_names_no_commit_brings_no_tree(table, served):
    name_commit(served, "0.99.0", "unknown")
    assert "names no commit" in add(table, served, "0.99.0").stderr
    assert read_table(str(table)).get("jax", "0.99.0")
    assert read_table(str(table)).sources == []


def test_a_damaged_wheel_is_named_when_its_commit_is_sought(project, served):
    tiny.jax(served.folder, "0.99.0").write_text("not a zip")
    assert "whl is damaged" in release(project, served, "check", ok=False).stderr


def test_a_source_tree_is_added_once(project):
    arguments = ["release", "add-source", "0.99.0", "--bazel=7.7.0", "--pythons=3.12", "--commit"]
    spack_jax(*arguments, "a" * 40, root=project)
    assert read_table(str(table_of(project))).sources[-1].commit == "a" * 40
    assert "already has a tree" in spack_jax(*arguments, "b" * 40, root=project, ok=False).stderr
    assert "whole commit hash" in spack_jax(*arguments, "main", root=project, ok=False).stderr


def test_a_new_jax_that_lacks_a_private_name_of_the_guards(tmp_path):
    bridge = (real.unpacked("jax", "0.12.1") / "jax/_src/xla_bridge.py").read_text()

    def added(version, text):
        contents = {"jax/_src/xla_bridge.py": text}
        wheels = tiny.wheel(tmp_path / version, "jax", version, contents=contents).parent
        return in_process.spack_jax("release", "add", "--wheelhouse", wheels).stderr

    assert "guard uses" not in added("0.98.0", bridge)
    changed = bridge.replace("_suggest_missing", "_hint").replace("fail_quietly", "is_quiet")
    lacking = "_suggest_missing_backends, BackendRegistration.fail_quietly"
    assert f"jax 0.99.0 lacks {lacking} in jax._src.xla_bridge" in added("0.99.0", changed)
