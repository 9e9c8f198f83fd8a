"""`release add --listing`, on pages that state no checksums, as AMD's do."""

import pytest

from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.table.loading import read_table
from support import index, layouts, nodes, snapshot, tiny
from support.in_process import spack_jax
from support.small_site import NEW, expected

BUILD = f"{NEW}+rocm7.14.0"


def publish(folder, *versions, by_project=False):
    for version in versions:
        tiny.release(folder, version, "rocm7")
    for path in list(folder.glob("*.whl")):
        if "rocm7_" not in path.name:
            path.unlink()
        elif by_project:
            project = folder / path.name.partition("-")[0].replace("_", "-")
            project.mkdir(exist_ok=True)
            path.rename(project / path.name)
    layouts.write(folder, {"torch-2.9.0-py3-none-any.whl": "", "README": ""})


@pytest.mark.parametrize("by_project", [False, True], ids=["flat", "index"])
def test_one_build_is_recorded_with_its_checksums(tmp_path, by_project):
    publish(tmp_path / "rocm/whl", BUILD, f"{NEW}+rocm7.15.0", "0.92.0", by_project=by_project)
    with index.files(tmp_path) as url:
        with_password = url.replace("//", "//me:secret@")
        add = ["release", "add", BUILD, "--listing", f"{with_password}/rocm/whl"]
        spack_jax(*add, cwd=tmp_path)
        before = snapshot(tmp_path)
        # A second run must not read the wheels again, and would stumble over this one.
        with nodes.replaced(next(tmp_path.rglob("*pjrt*7.14.0*.whl")), b"no zip"):
            assert spack_jax(*add, cwd=tmp_path).stdout == "nothing to add\n"
    assert snapshot(tmp_path) == before
    pjrt, plugin = read_table(str(tmp_path / "releases.json")).releases
    assert (pjrt.version, plugin.version, plugin.built_on) == (BUILD, BUILD, "7.14.0")
    (file,) = plugin.files
    assert file.root == url
    assert file.sha256 == files.sha256(tmp_path / file.path)


def test_then_it_installs_from_there(empty_site, tmp_path):
    site = empty_site
    publish(tmp_path / "whl", BUILD, NEW)
    with index.files(tmp_path) as url:
        said = site.run("release", "add", "--listing", f"{url}/whl/").stderr
        assert f"the table has jax_rocm7_pjrt {NEW} from another place" in said
        site.install()
    assert f"jax_rocm7_plugin {BUILD}" in site.record()["wheels"]
    assert site.look() == expected(mine=False)


@pytest.mark.parametrize(
    "page, version, cause",
    [
        ("none", NEW, "the server answered 404"),
        ("other", NEW, "lists none of JAX's wheels"),
        ("whl", f"{NEW}+rocm7.2.0", f"name one of its versions, such as {BUILD}"),
        ("wrong.html", NEW, "has another checksum than its page states"),
    ],
)
def test_what_leaves_the_table_unwritten(tmp_path, page, version, cause):
    publish(tmp_path / "whl", BUILD)
    wheel = next(tmp_path.glob("whl/*pjrt*")).name
    wrong = f'<a href="whl/{wheel}#sha256={"0" * 64}">it</a>'
    layouts.write(tmp_path, {"other/README": "", "wrong.html": wrong})
    with index.files(tmp_path) as url:
        add = ["release", "add", version, "--listing", f"{url}/{page}"]
        assert cause in spack_jax(*add, cwd=tmp_path, ok=False).stderr
    assert not (tmp_path / "releases.json").exists()
