"""The life of an install folder. Nothing of the user's is lost, and a working JAX stays so."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from spack_jax.host import home
from spack_repo.jax_rocm.common.installed import SIGNPOST
from support import SCRIPTS, index, layouts, nodes, run, small_site, snapshot, tiny
from support.small_site import NEW, OLD, expected


def assert_a_rerun_changes_nothing(site):
    before = site.state()
    site.install()
    assert site.state() == before


def test_a_change_of_jax_or_rocm_and_the_way_back(site):
    before = snapshot(site.packages / "pip")
    assert f"goes back to jax {NEW} for ROCm 7.14.0" in site.install(OLD).stderr
    assert site.look() == expected(OLD)
    site.install(OLD, "10.1.0")
    assert site.look() == expected(OLD, "10.1.0")
    # With nothing to fetch from.
    shutil.rmtree(site.home / "downloads")
    stored = site.stored()
    for rocm in ("7.14.0", "10.1.0"):
        site.run("rollback", "--dir", site.dir, variables={"PIP_FIND_LINKS": "/none"})
        assert site.look() == expected(OLD, rocm)
    assert site.stored() == stored
    site.install(OLD, None)
    assert site.look() == expected(OLD, None)
    assert snapshot(site.packages / "pip") == before


def test_there_is_no_way_back_from_the_first(site):
    assert "has had no other JAX" in site.run("rollback", "--dir", site.dir, ok=False).stderr
    assert "is no install folder" in site.run("rollback", ok=False).stderr
    assert not (site.top / "jax-env").exists()


def test_a_change_that_cannot_download_leaves_jax_working(site):
    next(site.wheels.glob(f"jaxlib-{OLD}*")).unlink()
    assert "cannot fetch jaxlib" in site.install(OLD, ok=False).stderr
    assert site.look() == expected()


def test_a_change_that_does_not_run_is_not_switched_to(site):
    code = {"jax/__init__.py": "raise SystemError('it is broken')"}
    headers = ["Requires-Dist: jaxlib<=0.92.0,>=0.92.0", "Requires-Dist: numpy"]
    tiny.release(site.wheels, "0.92.0")
    tiny.wheel(site.wheels, "jax", "0.92.0", contents=code, headers=headers)
    site.run("release", "add", "--wheelhouse", site.wheels)
    assert "it is broken" in site.install("0.92.0", ok=None).stderr
    assert site.look() == expected()


@pytest.mark.parametrize("ending", ["fails", "is interrupted"])
def test_a_file_saved_during_a_first_install_stays(empty_site, tmp_path, ending):
    site, server, go_on = empty_site, index.Index(tmp_path), threading.Event()

    def save_and_refuse(path):
        (site.dir / "train.py").write_text("a day's work")
        if ending == "is interrupted" and not go_on.is_set():
            os.killpg(child.pid, signal.SIGINT)
        go_on.set()
        return 403

    server.fault = save_and_refuse
    with server.serving() as url:
        env = site.environment(PIP_NO_INDEX=0, PIP_FIND_LINKS="", PIP_INDEX_URL=f"{url}/simple")
        command = [sys.executable, SCRIPTS / "spack-jax", *site.arguments()]
        child = subprocess.Popen(command, env=env, start_new_session=True)
        assert child.wait(60) != 0
    assert [path.name for path in site.dir.glob("[!.]*")] == ["train.py"]
    site.install()
    assert site.look() == expected(mine=False)
    assert (site.dir / "train.py").exists()


def test_a_run_that_names_nothing_keeps_the_folders_rocm_and_jax(site):
    site.install(OLD)
    before = site.state()
    site.run("install", "--dir", site.dir)
    assert site.state() == before
    site.run("install", f"py-jax@{NEW}", "--dir", site.dir)
    assert site.look() == expected(NEW)
    site.run("install", "--dir", site.dir, "--rocm", site.rocm("7.15.0"))
    assert site.look() == expected(NEW, "7.15.0")


def test_a_rocm_that_is_gone_never_means_the_cpu(site):
    rocm = shutil.copytree(site.rocm(), site.top / "rocm", symlinks=True)
    site.run("install", f"py-jax@{NEW}", "--rocm", rocm, "--dir", site.dir)
    with nodes.removed(rocm):
        said = site.run("install", f"py-jax@{NEW}", "--dir", site.dir, ok=False).stderr
    assert "which is gone" in said
    assert "--rocm" in said
    assert site.look() == expected()


def test_a_repair_keeps_the_release_though_the_table_has_grown(site):
    site.run("install", "py-jax@0.91:", "--dir", site.dir)
    tiny.release(site.wheels, "0.92.0")
    site.run("release", "add", "--wheelhouse", site.wheels)
    next(site.home.glob("store/*/jax-*/lib/*/*/jax/numpy.py")).unlink()
    said = site.run("install", "--dir", site.dir).stderr
    assert "to move on, ask for py-jax@0.92.0" in said
    assert site.look() == expected()


def _replace(path, text):
    path.unlink()
    path.write_text(text)


DAMAGE = {
    "no python": lambda site: (site.dir / "venv/bin/python").unlink(),
    "a list for a record": lambda site: (site.dir / "spack-jax.json").write_text("[]"),
    "an empty record": lambda site: _replace(site.dir / "spack-jax.json", ""),
    "no number for a format": lambda site: _replace(site.dir / "spack-jax.json", '{"format": ""}'),
    "no pointer": lambda site: (site.packages / "spack-jax.pth").unlink(),
    "no script": lambda site: (site.dir / "activate").unlink(),
    "no store": lambda site: shutil.rmtree(site.home / "store"),
    "changed code": lambda site: next(site.home.glob("store/*/*/lib/*/*/numpy/*.py")).write_text(
        '__version__ = "9.9.9"\n'
    ),
    "a cut library": lambda site: next(site.home.rglob("_solver.so")).write_bytes(b""),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_rerun_repairs_and_keeps_the_users_packages(site, damage):
    DAMAGE[damage](site)
    site.install()
    assert site.look() == expected()
    assert site.record()["wheels"][0] == f"jax {NEW}"
    assert next(site.home.rglob("_solver.so")).read_bytes().startswith(b"\x7fELF")


def test_with_no_record_left_the_rocm_must_be_named(site):
    shutil.rmtree(site.dir / ".spack-jax")
    assert "its ROCm is unknown" in site.run("install", "--dir", site.dir, ok=False).stderr
    site.install()
    assert site.look() == expected()


def test_the_users_own_numpy_is_used_while_it_fits(site):
    shutil.unpack_archive(tiny.wheel(site.top, "numpy", "2.9.0"), site.packages, "zip")
    assert_a_rerun_changes_nothing(site)
    said = site.install(OLD, ok=False).stderr
    assert "has its own numpy 2.9.0" in said
    assert site.look() == {**expected(), "numpy": "2.9.0"}
    run("sh", "-c", f"{said.split('`')[1]} --yes")
    site.install(OLD)
    assert site.look() == expected(OLD)


def test_an_edited_script_is_kept(site):
    with (site.dir / "activate").open("a") as stream:
        stream.write("export SITE=ours\n")
    assert_a_rerun_changes_nothing(site)
    assert "the edited one is now" in site.install(OLD).stderr
    (copy,) = site.dir.glob("activate.edited-*")
    assert "SITE=ours" in copy.read_text()


def test_wheels_that_an_older_home_has_are_not_fetched_again(site):
    for path in small_site.downloads(site.home):
        path.rename(path.with_suffix(".whl"))
    for path in site.wheels.glob("*.whl"):
        path.unlink()
    site.install(NEW, "7.15.0")
    assert site.look() == expected(NEW, "7.15.0")


def test_a_second_folder_shares_the_store_and_changes_nothing_in_it(site):
    before = site.stored()
    site.install(folder=site.top / "second")
    assert site.stored() == before
    assert site.look(site.top / "second") == expected(mine=False)


def test_list_and_gc(site):
    def listed():
        return {
            Path(f["folder"]).name: f
            for f in json.loads(site.run("list", "--json").stdout)["folders"]
        }

    other = site.top / "disk/other"
    site.install(OLD, None, folder=other)
    site.install(NEW, "7.15.0")
    site.install(NEW, "10.1.0")
    assert "ROCm 10.1.0" in listed()["env"]["has"]
    assert "ROCm 7.15.0" in listed()["env"]["before"]
    assert f"jax {OLD} for the CPU" in site.run("list").stdout

    before = small_site.entries(site.home)
    assert site.run("gc", "--dry-run").stdout.count("unused:") == 1
    assert small_site.entries(site.home) == before
    # A disk that is not mounted is no sign that its folders are gone.
    with nodes.removed(other.parent):
        assert "cannot read" in site.run("gc").stderr
    assert len(small_site.entries(site.home)) == len(before) - 1
    assert site.look(other) == expected(OLD, None, mine=False)
    assert "would stop working" in site.run("gc", "--forget", other, ok=False).stderr

    shutil.rmtree(other)
    assert listed()["other"]["has"] == "gone"
    site.run("gc")
    assert list(listed()) == ["env"]
    assert f"jax-{OLD}" not in small_site.entries(site.home)
    stored = site.stored()
    site.run("rollback", "--dir", site.dir)
    assert site.stored() == stored
    assert site.look() == expected(NEW, "7.15.0")

    shutil.rmtree(site.dir)
    site.run("gc")
    assert not small_site.entries(site.home)
    assert not small_site.downloads(site.home)


def test_gc_waits_for_no_install_and_disturbs_none(site, monkeypatch):
    monkeypatch.setenv("SPACK_JAX_HOME", str(site.home))
    with home.in_use():
        assert "another spack-jax is at work" in site.run("gc", ok=False).stderr


def test_a_folder_of_format_1_is_taken_over_in_place(empty_site):
    site = empty_site
    site.make_format_1()
    site.add_mine()
    layouts.write(site.dir, {"constraints.txt": "flax<1\n"})
    # With no index, it stays as it is and works.
    said = site.install(variables={"PIP_FIND_LINKS": "/none"}).stderr
    assert site.record()["format"] == 1
    assert "it stays as it is" in said
    assert site.look() == expected()

    said = site.run("install", "--dir", site.dir).stderr
    assert site.record()["format"] == 2
    assert "no guard" not in said
    assert site.look() == expected()
    left = (path for path in site.packages.glob("[!_]*") if not (path / SIGNPOST).exists())
    assert sorted(path.name for path in left) == [
        *("mine.py", "numpy", "numpy-2.3.0.dist-info", "spack-jax.pth")
    ]
    assert_a_rerun_changes_nothing(site)
    # Its NumPy was ours, and goes when it no longer fits.
    site.install(OLD)
    assert site.look() == expected(OLD)
    assert (site.dir / "constraints.txt").read_text() == "flax<1\n"


@pytest.mark.parametrize("damage", ["no python", "a list for a record"])
def test_a_damaged_folder_of_format_1_keeps_the_users_packages(empty_site, damage):
    site = empty_site
    site.make_format_1()
    site.add_mine()
    DAMAGE[damage](site)
    site.install()
    assert site.look() == expected()


def test_what_is_made_under_a_private_umask_can_be_read(empty_site, tmp_path):
    site = empty_site
    site.install(umask=0o077)
    options = ["--jax-version", NEW, "--rocm", site.rocm(), "--prefix", tmp_path / "prefix"]
    run(sys.executable, SCRIPTS / "install_wheels.py", site.wheels, *options, umask=0o077)
    site.run("promote", site.wheels, "--to", tmp_path / "index", umask=0o077)
    for top in (site.dir, site.home / "store", tmp_path / "prefix", tmp_path / "index"):
        modes = {stat.S_IMODE(path.stat().st_mode) for path in [top, *top.rglob("*")]}
        assert modes == {0o644, 0o755}, top
