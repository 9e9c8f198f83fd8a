"""Makes venvs, and gives one the pip that comes with its Python.

ensurepip runs pip out of a zip file, and compiles all of it. Unpacking the same wheels takes a
tenth of that time.
"""

import json
import zipfile
from pathlib import Path

from spack_repo.jax_rocm.install_wheels.placing import site_packages, write_script

from . import process
from .interpreter import Interpreter

#: Debian and Fedora keep the wheels apart from Python.
_FIND = """
import ensurepip, glob, json, os, sys, sysconfig
bundled = os.path.join(os.path.dirname(ensurepip.__file__), "_bundled")
folders = filter(None, [sysconfig.get_config_var("WHEEL_PKG_DIR"), bundled])
wheels = [path for each in folders for path in glob.glob(glob.escape(each) + "/*.whl")]
names = ["pip-" + ensurepip.version()] + ["setuptools"] * (sys.version_info < (3, 12))
print(json.dumps([[p for p in wheels if os.path.basename(p).startswith(n + "-")] for n in names]))
"""

_CURE = "on Debian and Ubuntu install python3-venv; elsewhere check the disk"


def venv_python(venv: Path) -> Path:
    return venv / "bin" / "python"


def create_venv(python: Interpreter, venv: Path, *options: str) -> None:
    """Without `--clear`, a venv that is there keeps its packages."""
    for link in venv.glob("bin/python*"):
        if not link.exists():  # the venv module would leave a broken link as it is
            link.unlink()
    command: process.Command = [python.executable, "-I", "-m", "venv", *options, venv]
    process.run(command, f"cannot make a venv at {venv}", _CURE)


def create_venv_with_pip(python: Interpreter, venv: Path, *options: str) -> None:
    create_venv(python, venv, "--clear", "--without-pip", *options)
    program, fault = venv.absolute() / "bin" / "python", f"cannot make a venv at {venv}"
    found = json.loads(process.run([program, "-I", "-c", _FIND], fault, _CURE))
    if not all(found):  # some distributions hide them
        process.run([program, "-I", "-m", "ensurepip", "--default-pip"], fault, _CURE)
        return
    for wheels in found:
        with zipfile.ZipFile(wheels[0]) as archive:
            archive.extractall(site_packages(venv))
    for name in ("pip", "pip3", f"pip{python.tag.rstrip('t')}"):
        write_script(program.with_name(name), [str(program), "-m", "pip"])
