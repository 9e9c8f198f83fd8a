"""NumPy and the rest: pip chooses them, and its answer is kept so that installs share them."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, files
from spack_repo.jax_rocm.table.entries import File

from ..host import pip, tools
from ..host.downloads import fetch_newest, resolutions
from ..host.interpreter import Interpreter
from . import store

TITLE = "NumPy, SciPy and the rest"


def _answer_to(python: Interpreter, needs: list[str]) -> Path:
    settings = pip.settings(str(tools.pip_python(python)))
    return resolutions() / f"{files.fingerprint([python.key, needs, settings], 64)}.json"


def choose(python: Interpreter, needs: list[str]) -> list[File]:
    path = _answer_to(python, needs)
    if not path.exists():
        found = fetch_newest(TITLE, needs, tools.pip_venv(python))
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_text(path, json.dumps(found))
    return [File(*entry) for entry in json.loads(path.read_bytes())]


@contextlib.contextmanager
def on_trial(python: Interpreter, needs: list[str]) -> Iterator[None]:
    """Forget pip's answer if the block fails. An index may mend a damaged wheel later."""
    try:
        yield
    except JaxSetupError:
        _answer_to(python, needs).unlink(missing_ok=True)
        raise


def entry(top: Path, python: Interpreter, wheels: list[File]) -> Path:
    contents = python.key, sorted(file.sha256 for file in wheels)
    return store.entry(top, f"python-{python.tag}", *contents)
