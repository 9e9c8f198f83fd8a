import json
import re
from pathlib import Path

import pytest

from spack_jax.release import releases_page, rows
from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.projects import Project
from spack_repo.jax_rocm.table.entries import HOST_VARIABLE, Release
from spack_repo.jax_rocm.table.loading import OUR_TABLE, load_table, merge_tables, read_table
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.schema import MAX_BYTES
from spack_repo.jax_rocm.table.writing import table_text
from support import HERE, environment
from support.in_process import spack_jax

TABLE = load_table()
FILE = {"path": "jax-9.0.0-py3-none-any.whl", "sha256": "0" * 64, "size": 1}
ROW = {"name": "jax", "version": "9.0.0", "files": [FILE]}


def test_it_is_as_the_command_writes_it():
    assert table_text(TABLE) == Path(OUR_TABLE).read_text()
    assert releases_page.render(TABLE) == releases_page.PAGE.read_text()


def test_it_names_no_host():
    assert all(
        re.fullmatch(r"packages/[\w/]+/[^/]+", f.path) for r in TABLE.releases for f in r.files
    )
    assert not any(file.root for release in TABLE.releases for file in release.files)


def test_it_holds_each_whole_rocm_pair():
    def offered(number):
        return {
            versions.base(r.version)
            for r in TABLE.releases
            if r.name == f"jax_rocm{number}_plugin"
        }

    assert offered(60) == {"0.4.35", "0.5.0"}
    assert offered(7) >= {"0.6.0", "0.7.1", "0.9.1", "0.9.2", "0.10.2", "0.11.2", "0.12.0"}
    assert offered(10) >= {"0.11.1", "0.11.2", "0.12.0"}
    assert "0.9.0" not in offered(7)
    for plugin in TABLE.select("plugin", "rocm") + TABLE.select("plugin", "cuda"):
        assert TABLE.pjrt_of(plugin), plugin
        assert TABLE.get("jaxlib", versions.base(plugin.version)), plugin
    assert TABLE.pjrt_of(TABLE.get("jax_rocm7_plugin", "0.9.2.post1")).version == "0.9.2"


def test_the_recipes_declare_all_that_the_rows_need():
    for release in TABLE.releases:
        rows.check_declared(release)
    with pytest.raises(JaxSetupError, match="needs tensorstore"):
        rows.check_declared(Release({**ROW, "requires": [["tensorstore", ""]]}))


@pytest.mark.parametrize("repo", ["jax-ml/jax", "ROCm/jax"])
def test_a_tree_that_a_site_recorded_first_stays_the_one_that_it_builds(repo):
    ours = TABLE.sources[-1]
    theirs = ours._replace(repo=repo, builds=["rocm"], commit="a" * 40)
    merged = merge_tables({"ours": TABLE, "theirs": Table(sources=[theirs])})

    def commits(*project):
        trees = merged.trees(Project(*project))
        return [tree.commit for tree in trees if tree.version == ours.version]

    assert (commits("pjrt", "rocm"), commits("jaxlib")) == (["a" * 40], [ours.commit])


def test_source_trees_are_the_recorded_ones():
    recorded = json.loads((HERE.parent / "data/build_py.json").read_text())
    # These trees have a lock file for a Python that their rules_python does not know.
    unknown = {("jax-ml/jax", "0.4.31"): "3.13", ("jax-ml/jax", "0.6.0"): "3.14t"}
    trees = {(tree.repo, tree.version): tree for tree in TABLE.sources}
    for repo in ("jax-ml/jax", "ROCm/rocm-jax"):
        for version, facts in recorded[repo].items():
            tree = trees[repo, version]
            assert tree.bazel == facts["bazel"]
            locks = [lock.replace("-ft", "t") for lock in facts["python_locks"]]
            assert tree.pythons == [each for each in locks if each != unknown.get((repo, version))]
            assert (tree.sha256 or tree.commit) == (facts.get("tarball_sha256") or facts["commit"])


@pytest.mark.parametrize(
    "content, complaint",
    [
        ("", "line 1, column 1"),
        ('{"format": 1,\n"releases": [}', "line 2, column 14"),
        ("[" * 100_000, "not JSON"),
        ([], "its top: expected an object"),
        ({"format": 2, "tables": []}, "format: expected format 1"),
        ({"format": 1}, '"releases" is missing'),
        ([{**ROW, "version": "nine"}], r"releases\[0\].version: expected a version"),
        ([{**ROW, "name": "jax_rocm1_pjrt"}], "not the name of a JAX wheel: its build cut"),
        ([{**ROW, "name": "numpy"}], "not a wheel of this release"),
        ([{**ROW, "extras": {"gpu": [["numpy", "new"]]}}], r"extras.gpu\[0\]"),
        ([{**ROW, "requires": [["numpy ^hip", ""]]}], r"requires\[0\]"),
        ([{**ROW, "requires": [["numpy.", ""]]}], r"requires\[0\]"),
        ([{**ROW, "files": [{**FILE, "sha256": "abc"}]}], r"files\[0\].sha256"),
        ([{**ROW, "files": [{**FILE, "path": "../" + FILE["path"]}]}], "a relative path"),
        ([{**ROW, "version": "9.0.1"}], "not a wheel of this release"),
        ([{**ROW, "requires": [["numpy", "new"]]}], r"requires\[0\]"),
        ([{**ROW, "requires": [["numpy", "<0"]]}], r"requires\[0\]"),
        ([ROW, ROW], "listed twice"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_table_is_refused_with_file_place_and_cause(tmp_path, content, complaint):
    path = tmp_path / "site.json"
    if content and isinstance(content, list):
        content = {"format": 1, "releases": content}
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    done = spack_jax("versions", ok=False, env=environment(SPACK_JAX_RELEASES=path))
    assert str(path) in done.stderr
    assert re.search(complaint, done.stderr)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = json.dumps({"format": 1, "releases": [ROW]}, indent=1).replace("\n", "\r\n")
    (tmp_path / "site.json").write_bytes(text.encode(encoding))
    assert read_table(str(tmp_path / "site.json")).releases[0].row == ROW


def test_a_short_equality_keeps_meaning_a_whole_series():
    release = Release({**ROW, "requires": [["python", "==3.12"], ["numpy", "!=2.1"]]})
    assert (release.range_of("python"), release.range_of("numpy")) == ("3.12:3.12", ":2.0,2.2:")


def test_a_requirement_may_be_spelt_as_pip_would_take_it():
    release = Release({**ROW, "requires": [["Python", ">=3.12"], ["ML_Dtypes", ""]]})
    assert [need.name for need in release.requires] == ["python", "ml-dtypes"]


def test_an_oversized_table_is_refused(tmp_path):
    with (tmp_path / "site.json").open("wb") as stream:
        stream.truncate(100 * MAX_BYTES)
    with pytest.raises(JaxSetupError, match="limit of 32 MiB"):
        read_table(str(tmp_path / "site.json"))


def test_a_site_table_cannot_change_a_row():
    known = TABLE.get("jax", "0.10.2").row
    changed = Release({**known, "files": [{**known["files"][0], "sha256": "0" * 64}]})
    with pytest.raises(JaxSetupError, match="local version"):
        merge_tables({"ours": TABLE, "site": Table([changed])})


def test_a_proxy_replaces_the_host(monkeypatch):
    monkeypatch.setenv(HOST_VARIABLE, "https://proxy.example.org/pypi/")
    file = TABLE.get("jax", "0.10.2").files[0]
    assert (
        file.url("https://elsewhere.example.org") == f"https://proxy.example.org/pypi/{file.path}"
    )
