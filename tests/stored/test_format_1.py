"""The first release's install folder and lock file still open."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from spack_jax import ROOT
from spack_jax.host import downloads
from spack_jax.host.interpreter import Interpreter
from support import PYTHON, environment, layouts, real, released, run, spack_jax, spacks

SPACK_JAX = ROOT / "scripts/spack-jax"


def test_a_pythons_key_in_an_install_folder():
    python = Interpreter("python", "3.12.1", False, "/usr", "/usr", "linux-x86_64")
    assert python.key == "3.12-456c8fdd"


def restore_folder(record, places):
    """The install folder with its venv, which takes NumPy and the rest from a shared one."""
    folder = places["DIR"]
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    layouts.write(
        folder, {p.name: released.filled(p.read_text(), places) for p in record.glob("folder/*")}
    )
    pointers = {
        "spack-jax.pth": released.filled((record / "spack-jax.pth").read_text(), places),
        "shared.pth": str(real.site_of(places["TOOLS"])),
    }
    layouts.write(real.site_of(folder / "venv"), pointers)
    return folder


@pytest.mark.skipif(PYTHON != "3.12", reason="the recorded lock file is for Python 3.12")
@pytest.mark.slow
def test_a_lock_file_of_the_first_release_installs_and_its_folder_works(tmp_path):
    record = released.FIRST
    spack, python = spacks.Spack(tmp_path, stub=False), Interpreter.at()
    wanted, rocm = real.releases("0.10.2", "7.2.0"), tmp_path / "rocm"
    real.wheelhouse(tmp_path / "wheels", wanted)
    real.mock(rocm, "7.2.0", wanted)
    places = {
        "TOOLS": real.numpy_venv(),
        "DOWNLOADS": downloads.source_cache(),
        "STORE": tmp_path / "store",
        "PROJECT": ROOT,
        "ROCM": rocm,
        "DIR": tmp_path / "jax-env",
        "PYTHON": python.base_prefix,
        "PYTHON_KEY": python.key,
    }
    folder = restore_folder(record, places)
    lock = released.load(folder / "spack.lock")["concrete_specs"]
    spack("-e", folder, "install")
    assert released.load(folder / "spack.lock")["concrete_specs"].keys() == lock.keys()

    # These paths hold the old hashes.
    receipts = list(map(Path, released.load(folder / "spack-jax.json")["receipts"]))
    assert len(receipts) == 4
    for path in receipts:
        old = released.filled((record / f"receipts/{path.parent.stem}.json").read_text(), places)
        assert json.loads(old).items() <= released.load(path).items()
        path.write_text(old)

    def assert_it_works():
        script = (
            f"source {folder}/activate && python -c 'import mine' && {SPACK_JAX} doctor --json"
        )
        report = json.loads(run("bash", "-c", script).stdout)
        passed = {"check": "rocm", "status": "passed", "message": f"ROCm 7.2.0 at {rocm}"}
        assert report["ok"]
        assert {**passed, "cure": ""} in report["findings"]

    layouts.write(real.site_of(folder / "venv"), {"mine.py": ""})
    assert_it_works()
    env = environment(SPACK_JAX_HOME=spacks.new_home(tmp_path / "home"))
    again = spack_jax("install", "--dir", folder, env=env)
    assert released.load(folder / "spack-jax.json")["format"] == 3
    assert "= 14.0 on cpu" in again.stdout
    shutil.rmtree(tmp_path / "store")
    assert_it_works()
    assert released.load(folder / "spack-jax.json")["engine"] == "spack"
