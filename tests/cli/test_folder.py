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

from spack_jax.folder import checkup, generations
from spack_jax.host import home
from support import SCRIPTS, index, layouts, nodes, run, slow, small_site, snapshot, tiny
from support.small_site import NEW, OLD, expected


def assert_a_rerun_changes_nothing(site):
    before = site.state()
    site.install()
    assert site.state() == before


def test_a_change_of_jax_or_rocm_and_the_way_back(site):
    assert f"goes back to jax {NEW} for ROCm 7.14.0" in site.install(OLD).stderr
    assert site.look() == expected(OLD)
    site.install(OLD, "10.1.0")
    assert site.look() == expected(OLD, "10.1.0")
    # With nothing to fetch from, and no home.
    for path in site.wheels.glob("*.whl"):
        path.rename(path.with_suffix(".away"))
    for rocm in ("7.14.0", "10.1.0"):
        shutil.rmtree(site.home)
        site.run("rollback", "--dir", site.dir, variables={"PIP_FIND_LINKS": "/none"})
        assert site.look() == expected(OLD, rocm)


def test_a_folder_moves_to_the_cpu(site):
    site.install(OLD, None)
    assert site.look() == expected(OLD, None)


def test_a_running_job_keeps_its_jax(site):
    code = "import sys; print(flush=True); input(); import jax, numpy; print(jax.__version__)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([site.dir / "venv/bin/python", "-Bc", code], **pipes) as job:
        job.stdout.readline()
        site.install(OLD)
        site.install(OLD, "10.1.0")
        site.run("gc")
        assert job.communicate("\n")[0] == f"{NEW}\n"


def test_a_generation_goes_a_month_after_its_last_use_unless_it_is_the_way_back(site):
    def generations_after(days):
        for path in site.dir.glob(".spack-jax/[0-9]*"):
            os.utime(path, (0, path.stat().st_mtime - days * 24 * 3600))
        site.run("install", "--dir", site.dir)
        return sorted(path.name for path in site.dir.glob(".spack-jax/[0-9]*"))

    assert generations_after(100) == ["1"]
    site.install(OLD)
    site.install(OLD, "10.1.0")
    assert generations_after(29) == ["1", "2", "3"]
    assert generations_after(2) == ["2", "3"]


def test_the_users_scripts_links_and_private_files_come_along(site):
    venv, real_path = site.dir / "venv", (site.dir / "venv").resolve()
    script = f"#!{real_path}/bin/python\nimport jax, there; print(jax.__version__)\n"
    layouts.write(venv, {"bin/tool": script, "src/there.py": "", "keys/token": "secret"})
    layouts.write(site.packages, {"there.pth": f"{real_path}/src\n"})
    (venv / "bin/tool").chmod(0o755)
    (venv / "keys").chmod(0o700)
    (venv / "empty").mkdir()
    (venv / "data").symlink_to("../../../wheels")
    site.install(OLD)
    shutil.rmtree(real_path)
    assert run(venv / "bin/tool").stdout == f"{OLD}\n"
    assert stat.S_IMODE((venv / "keys").stat().st_mode) == 0o700
    assert (venv / "empty").is_dir()
    assert (venv / "data").resolve() == site.wheels


def test_a_package_that_comes_during_a_change_is_not_lost(site, monkeypatch):
    def install_one(*arguments, **options):
        shutil.unpack_archive(tiny.wheel(site.top, "late", "1.0"), site.packages, "zip")
        return ""

    monkeypatch.setattr(checkup, "run", install_one)
    assert "changed meanwhile" in site.install(OLD, ok=False).stderr
    assert (site.packages / "late").is_dir()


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
    (site.packages / "jax/numpy.py").unlink()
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
    "no startup file": lambda site: (site.packages / "spack-jax.pth").unlink(),
    "no script": lambda site: (site.dir / "activate").unlink(),
    "no wheel in the index": lambda site: next(site.dir.glob("venv/*/*/index/*.whl")).unlink(),
    "no NumPy": lambda site: shutil.rmtree(next(site.packages.glob("numpy-*"))),
    "changed code": lambda site: (site.packages / "numpy/__init__.py").write_text(
        '__version__ = "9.9.9"\n'
    ),
    "a cut library": lambda site: next(site.packages.rglob("_solver.so")).write_bytes(b""),
}


@pytest.mark.parametrize("damage", [*list(DAMAGE)[::2], *map(slow, list(DAMAGE)[1::2])])
def test_a_rerun_repairs_and_keeps_the_users_packages(site, damage):
    DAMAGE[damage](site)
    assert "nothing to do" not in site.install().stderr
    assert site.look() == expected()
    assert site.record()["wheels"][0] == f"jax {NEW}"
    assert next(site.packages.rglob("_solver.so")).read_bytes().startswith(b"\x7fELF")


def test_a_venv_that_was_deleted_comes_back_with_its_rocm(site):
    (site.dir / "venv").unlink()
    site.run("install", "--dir", site.dir)
    assert site.look() == expected(mine=False)


def test_with_no_record_left_the_rocm_must_be_named(site):
    site.lose_the_record()
    assert "its ROCm is unknown" in site.run("install", "--dir", site.dir, ok=False).stderr
    site.install()
    assert site.look() == expected()


def put_in(site, name, version, *needs):
    """Install a package as pip would, in place of any other release."""
    for path in site.packages.glob(f"{name}*"):
        shutil.rmtree(path)
    headers = [f"Requires-Dist: {need}" for need in needs]
    shutil.unpack_archive(
        tiny.wheel(site.top, name, version, headers=headers), site.packages, "zip"
    )


def test_the_users_own_numpy_stays_until_a_bound_moves_it(site):
    put_in(site, "numpy", "2.9.0")
    assert_a_rerun_changes_nothing(site)
    site.install(NEW, "7.15.0")
    assert site.look() == {**expected(NEW, "7.15.0"), "numpy": "2.9.0"}
    site.install(OLD)
    assert site.look() == expected(OLD)


@pytest.mark.parametrize(
    "need", [f"jax>={NEW}", *map(slow, ["numpy>=2", "numpy>=2; python_version > '3'"])]
)
def test_a_change_that_would_break_a_users_package_is_refused(site, need):
    put_in(site, "plotter", "1.0", need)
    before = snapshot(site.dir / "venv/")
    said = site.install(OLD, ok=False).stderr
    assert "would break your plotter" in said
    assert f"plotter 1.0 needs {need.partition(';')[0]}" in said
    assert snapshot(site.dir / "venv/") == before


def test_what_was_broken_or_does_not_apply_stops_no_change(site):
    put_in(site, "plotter", "1.0", "absent", "numpy>=2; extra == 'fast'", "not a requirement!")
    site.install(OLD)
    assert site.look() == expected(OLD)


@pytest.mark.slow
def test_the_numpy_that_comes_suits_the_users_packages_too(site):
    site.install(OLD)
    put_in(site, "plotter", "1.0", "numpy<2.3")
    tiny.wheel(site.top / "more", "numpy", "2.2.0")
    site.install(NEW, "7.15.0", variables={"PIP_FIND_LINKS": f"{site.index} {site.top}/more"})
    assert site.look() == {**expected(NEW, "7.15.0"), "numpy": "2.2.0"}


def test_an_edited_script_is_kept(site):
    with (site.dir / "activate").open("a") as stream:
        stream.write("export SITE=ours\n")
    assert_a_rerun_changes_nothing(site)
    assert "the edited one is now" in site.install(OLD).stderr
    (copy,) = site.dir.glob("activate.edited-*")
    assert "SITE=ours" in copy.read_text()


def test_a_second_folder_unpacks_nothing_and_shares_the_large_files(site):
    before = site.stored()
    site.install(folder=site.top / "second")
    assert site.stored() == before
    assert site.look(site.top / "second") == expected(mine=False)
    wheels = list(site.top.glob("second/venv/share/spack-jax/index/*.whl"))
    assert [path.stat().st_nlink for path in wheels] == [2] * 4


def test_list_and_gc(site):
    def listed():
        folders = json.loads(site.run("list", "--json").stdout)["folders"]
        return {Path(each["folder"]).name: each for each in folders}

    other = site.top / "disk/other"
    site.install(OLD, None, folder=other)
    site.install(NEW, "10.1.0")
    assert "ROCm 10.1.0" in listed()["env"]["has"]
    assert "ROCm 7.14.0" in listed()["env"]["before"]
    assert f"jax {OLD} for the CPU" in site.run("list").stdout

    # A disk that is not mounted is no sign that its folders are gone.
    with nodes.removed(other.parent):
        site.run("gc")
    assert list(listed()) == ["other", "env"]
    assert site.stored() == {}
    assert small_site.downloads(site.home) == []

    shutil.rmtree(other)
    assert listed()["other"]["has"] == "gone"
    site.run("gc")
    assert list(listed()) == ["env"]
    site.run("gc", "--forget", site.dir)
    assert listed() == {}


def test_gc_waits_for_no_install_and_disturbs_none(site, monkeypatch):
    monkeypatch.setenv("SPACK_JAX_HOME", str(site.home))
    with home.in_use():
        assert "another spack-jax is at work" in site.run("gc", ok=False).stderr


def test_a_folder_of_format_1_is_taken_over_in_place(empty_site):
    site = empty_site
    site.make_format_1()
    site.add_mine()
    layouts.write(site.dir, {"constraints.txt": "flax<1\n"})
    # With no index, its own files must do.
    said = site.install(variables={"PIP_FIND_LINKS": "/none"}).stderr
    assert "no guard" in said
    assert site.look() == expected()

    said = site.run("install", "--dir", site.dir).stderr
    assert site.record()["format"] == 3
    assert "no guard" not in said
    assert site.look() == expected()
    assert list(site.dir.glob("*.edited-*")) == []
    assert_a_rerun_changes_nothing(site)
    site.install(OLD)
    assert site.look() == expected(OLD)
    assert (site.dir / "constraints.txt").read_text() == "flax<1\n"


@pytest.mark.slow
def test_a_takeover_can_be_undone_with_no_network(empty_site):
    site = empty_site
    site.make_format_1()
    site.install(OLD)
    shutil.rmtree(site.home)
    site.run("rollback", "--dir", site.dir, variables={"PIP_FIND_LINKS": "/none"})
    assert site.look() == expected(mine=False)


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_takeover_where_two_paths_cannot_be_swapped(empty_site, monkeypatch, is_killed):
    """It then takes two renames. The next run undoes the first, if a kill came between them."""
    site = empty_site
    site.make_format_1()
    site.add_mine()
    monkeypatch.setattr(generations.ctypes, "CDLL", lambda name: None)
    if is_killed:
        layouts.write(site.dir, {".spack-jax/2/half": ""})
        (site.dir / ".spack-jax/next").symlink_to(".spack-jax/2")
        (site.dir / "venv").rename(site.dir / ".spack-jax/replaced")
    site.install(OLD)
    assert site.look() == expected(OLD)
    assert sorted(os.listdir(site.dir / ".spack-jax")) == ["1", "2", "spare.json"]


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
    for top in (site.dir, site.home / "unpacked", tmp_path / "prefix", tmp_path / "index"):
        modes = {stat.S_IMODE(path.stat().st_mode) for path in [top, *top.rglob("*")]}
        assert modes == {0o644, 0o755}, top
