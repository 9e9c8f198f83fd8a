"""Upstream's real wheels, fetched once, and mock ROCm made to satisfy them."""

import hashlib
import json
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from spack_jax.host import downloads, tools
from spack_jax.host.interpreter import Interpreter, host_platform
from spack_jax.host.venvs import create_venv_with_pip
from spack_jax.release.origin import Index
from spack_repo.jax_rocm.common import files, locks, versions
from spack_repo.jax_rocm.common.wheel_names import wheel_name
from spack_repo.jax_rocm.table.loading import load_table
from support import HERE, PYTHON, cached, environment, mock_rocm, run

#: A shell command that succeeds only if the guard fails a job whose GPU is not there.
IS_GUARDED = f"""SLURM_JOB_GPUS=0 python -B -c 'import jax; jax.devices()' 2>&1 |
    {shutil.which("grep")} 'JAX cannot use the GPU'"""


def releases(version, toolkit="", gpu="rocm"):
    """jax and jaxlib, then for a ROCm or CUDA version the plugin and the pjrt."""
    known = load_table()
    found = [known.get(name, versions.base(version)) for name in ("jax", "jaxlib")]
    if toolkit:
        plugin = known.get(wheel_name("plugin", gpu, toolkit), version)
        found += [plugin, known.pjrt_of(plugin)]
    return found


def fetch(release, python=PYTHON):
    """The wheel's file, and the path at which Spack finds it without fetching."""
    file = release.wheel(python, host_platform())
    if not file:
        pytest.skip(f"{release} has no wheel for Python {python} on {host_platform()}")
    path = downloads.cached(file)
    with locks.locked(path.parent), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        if not path.exists():
            wanted = Path(scratch, "wanted.txt")
            wanted.write_text(f"{release.name}=={release.version} --hash=sha256:{file.sha256}")
            options = [
                "--no-deps",
                "--no-cache-dir",
                "--only-binary=:all:",
                "--python-version",
                python,
            ]
            run(sys.executable, "-m", "pip", "download", *options, "-d", scratch, "-r", wanted)
            Path(scratch, file.name).rename(path)
    return file, path


def fetch_package(package, version, majors=(7,)):
    """The same by Spack's names, for some majors of ROCm."""
    for release in load_table().releases:
        is_named = (release.project.package, release.version) == (package, version)
        if is_named and release.project.major in (0, *majors):
            fetch(release)


def fetch_source_archive(name, version):
    """Put it where Spack finds it. pip would run its build to download it."""
    index = Index(None, 60)
    (entry,) = (e for e in index.entries(name) if e.filename == f"{name}-{version}.tar.gz")
    path = downloads.cached(entry).with_suffix(".tar.gz")
    with locks.locked(path.parent), index.fetch(entry) as fetched, files.replacing(path) as whole:
        shutil.copyfile(fetched, whole)


def wheelhouse(folder, wanted, python=PYTHON):
    folder.mkdir(parents=True, exist_ok=True)
    for file, path in (fetch(release, python) for release in wanted):
        (folder / file.name).symlink_to(path)
    return folder


def unpacked(name, version):
    """A folder for PYTHONPATH with one wheel in it, as pip leaves it."""
    file, path = fetch(load_table().get(name, version))
    return cached(f"unpacked-{file.sha256[:12]}", zipfile.ZipFile(path).extractall)


def without_gpu(version):
    """PYTHONPATH's folders for jax and jaxlib, so that a test need install only the other two."""
    return [unpacked(name, versions.base(version)) for name in ("jax", "jaxlib")]


def imports_of(release, python=PYTHON):
    file, path = fetch(release, python)

    def read(folder):
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
            names = [name for name in archive.namelist() if re.search(r"\.so[.\d]*$", name)]
            found = mock_rocm.imports_of(
                [archive.extract(name, scratch) for name in names], bool(release.opens)
            )
        (folder / "imports.json").write_text(json.dumps(found))

    return json.loads((cached(f"imports-{file.sha256}", read) / "imports.json").read_text())


def mock(folder, rocm, wanted, python=PYTHON, split=False):
    found = [imports_of(release, python) for release in wanted if release.project.gpu]
    needed, symbols = (sorted({x for each in found for x in each[i]}) for i in (0, 1))
    return mock_rocm.build(folder, rocm, needed, symbols, split)


def venv(*requirements, python=sys.executable):
    """A shared venv, which no test may change."""

    def make(folder):
        create_venv_with_pip(Interpreter.at(python), folder)
        # Python compiles the few modules that get imported. All of SciPy would take long.
        run(folder / "bin/pip", "install", "--only-binary=:all:", "--no-compile", *requirements)

    digest = hashlib.sha256(repr((requirements, python, sys.version)).encode()).hexdigest()
    return cached(f"venv-{digest[:12]}", make)


def numpy_venv():
    """What JAX runs on, and what installs a wheel."""
    return venv("numpy", "scipy", "ml-dtypes", "opt-einsum", *tools.WHEEL_TOOLS.values())


def site_of(prefix):
    return next(Path(prefix).glob("lib/python*/site-packages"))


def probe(python=sys.executable, **variables):
    done = run(python, HERE / "probe.py", env=environment(**variables))
    return json.loads(done.stdout.splitlines()[-1])


def assert_on_mock_gpu(result, version, rocm, folder):
    assert result["jax"] == version
    assert result["device"] == "RocmDevice(id=0)"
    assert result["solver"] == wheel_name("plugin", "rocm", rocm) + "._solver"
    assert result["mapped"]
    assert all(path.startswith(str(folder)) for path in result["mapped"])
