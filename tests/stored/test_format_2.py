"""What later releases stored still opens: a folder from each engine, a bundle and a module."""

import json
import shutil
from pathlib import Path

import pytest

from spack_jax.folder import store
from spack_jax.host.interpreter import host_platform
from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.common.installed import SIGNPOST
from support import PYTHON, SCRIPTS, real, released, run, spacks
from support.small_site import NEW, OLD, Site, expected

pytestmark = [
    pytest.mark.parametrize("record", released.LATER, ids=lambda path: path.name),
    pytest.mark.skipif(
        (PYTHON, host_platform()) != ("3.12", "linux-x86_64"),
        reason="the records are of Python 3.12 on x86_64",
    ),
]

OFFLINE = {"PIP_FIND_LINKS": "/none"}


def restored(record, top, *names, with_spack=False):
    """Make a small site that has a release's wheels and table, and some more of its records."""
    site = Site(top, fresh=with_spack)
    if with_spack:
        spacks.new_home(site.home)
    return released.restore(site, record, *names)


def test_a_folder_without_spack_runs_goes_back_and_moves_on(record, tmp_path):
    site = restored(record, tmp_path, "folder-venv")
    assert site.look() == expected(NEW)
    site.run("rollback", "--dir", site.dir, variables=OFFLINE)
    assert site.look() == expected(OLD)
    site.install(NEW, "10.1.0")
    assert site.look() == expected(NEW, "10.1.0")
    assert list(site.dir.glob("*.edited-*")) == []


def test_gc_leaves_a_folder_whole_that_it_does_not_know(record, tmp_path):
    site = restored(record, tmp_path, "folder-venv")
    shutil.rmtree(site.home / "folders")
    site.run("gc")
    assert site.look() == expected(NEW)


@pytest.mark.parametrize("variables", [{}, OFFLINE], ids=["online", "offline"])
def test_a_folder_is_taken_over_and_needs_its_store_no_more(record, tmp_path, variables):
    site = restored(record, tmp_path, "folder-venv")
    settings = site.dir / "venv/pip.conf"
    settings.write_text(f"[global]\ntimeout = 5\n{settings.read_text()}")
    with (site.dir / "activate").open("a") as script:
        script.write("export SITE=ours\n")
    site.run("install", "--dir", site.dir, variables=variables)
    shutil.rmtree(site.home)
    assert site.record()["format"] == 3
    assert site.look() == expected(NEW)
    assert settings.read_text() == "[global]\ntimeout = 5\n[install]\n"
    assert list(site.packages.glob(f"*/{SIGNPOST}")) == []
    assert ["SITE=ours" in path.read_text() for path in site.dir.glob("*.edited-*")] == [True]
    # The guard of today comes as soon as it can be had.
    assert site.record()["revision"] == (0 if variables else store.REVISION)


def test_the_json_about_a_folder_and_its_wheels_says_what_it_said(record, tmp_path):
    site = restored(record, tmp_path, "folder-venv")
    before = released.filled((record / "folder-outputs.json").read_text(), site.places)
    now = released.json_of_a_folder(site)
    findings = now["doctor"]["findings"]
    (advice,) = (each for each in findings if each["check"] == "guard")
    assert "has an older guard" in advice["message"]
    findings.remove(advice)
    assert now == json.loads(before)


def test_a_bundle_installs(record, tmp_path):
    """The record has neither its copy of this project nor the tools, which others wrote."""
    site, bundle = restored(record, tmp_path, "bundle"), tmp_path / "bundle"
    shutil.copytree(site.index, bundle / "tools")
    manifest = released.load(bundle / "bundle.json")
    kept = {name: sha for name, sha in manifest["checksums"].items() if (bundle / name).exists()}
    tools = {f"tools/{path.name}": files.sha256(path) for path in bundle.glob("tools/*")}
    (bundle / "bundle.json").write_text(json.dumps({**manifest, "checksums": {**kept, **tools}}))
    shutil.rmtree(site.wheels)

    places = ["--from", bundle, "--dir", site.dir, "--rocm", site.rocm()]
    site.run("install", *places, variables={**OFFLINE, "SPACK_JAX_RELEASES": ""})
    assert site.look() == expected(NEW, mine=False)


def test_lock_files_give_the_prefixes_of_a_folder_and_of_a_module(record, tmp_path):
    site = restored(record, tmp_path, "folder-spack", with_spack=True)
    module = released.load(record / "module.json")
    # The module's lock file has the folder's JAX, and a jax-venv on top.
    manifests = {name: text for name, text in module.items() if name.startswith("module/")}
    released.unpack(manifests, tmp_path, site.places)
    locked = released.load(tmp_path / "module/spack.lock")["concrete_specs"].keys()
    site.run("spack", "-e", tmp_path / "module", "install")
    assert released.load(tmp_path / "module/spack.lock")["concrete_specs"].keys() == locked
    assert released.load(site.dir / "spack.lock")["concrete_specs"].keys() < locked

    assert site.look() == expected(NEW)
    site.run("install", "--dir", site.dir)
    assert (site.record()["format"], site.record()["engine"]) == (3, "spack")
    assert site.look() == expected(NEW)
    assert list(site.dir.glob("*.edited-*")) == []

    # Today's jax-venv renews a venv that the release's made, and then the release's own is back.
    (prefix,) = tmp_path.glob("home/store/*/jax-venv-*")
    of_the_user = {name: each for name, each in module.items() if name.startswith("mine")}
    released.unpack(of_the_user, tmp_path, site.places)
    assert_is_on_the_module(tmp_path / "mine")
    run(prefix / "bin/jax-venv", tmp_path / "mine")
    assert_is_on_the_module(tmp_path / "mine")
    assert "requirement" not in (tmp_path / "mine/pip.conf").read_text()
    for folder in (prefix, tmp_path / "mine"):
        shutil.rmtree(folder)
    of_the_site = {name: each for name, each in module.items() if name.startswith("home/")}
    released.unpack(of_the_site, tmp_path, site.places)
    assert statuses(prefix)["libraries"] == "passed"
    released.unpack(of_the_user, tmp_path, site.places)
    assert_is_on_the_module(tmp_path / "mine")


def statuses(venv):
    env = {"PATH": f"{venv}/bin:/usr/bin:/bin"}
    report = run(venv / "bin/python", SCRIPTS / "spack-jax", "doctor", "--json", env=env, ok=None)
    return {each["check"]: each["status"] for each in json.loads(report.stdout)["findings"]}


def assert_is_on_the_module(venv):
    code = "import jax, mine; print(jax.__version__, mine.__file__)"
    version, mine = run(venv / "bin/python", "-c", code).stdout.split()
    assert (version, Path(mine).parent) == (NEW, real.site_of(venv))
    assert statuses(venv)["libraries"] == "passed"
