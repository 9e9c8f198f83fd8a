"""What a build leaves: its wheel or the errors in its log, and a copy of each for the site."""

import collections
import re
import shutil
import tempfile
from pathlib import Path
from typing import Deque, List

from spack.package import InstallError, PackageBase

from ...common import files
from ...common.errors import JaxSetupError
from ...common.lists import unique
from ...common.messages import progress
from ...common.wheel_names import misnaming, split_file_name
from ..wheel import run_shared_module
from .settings import site_setting

WHEELHOUSE = "SPACK_JAX_WHEELHOUSE"

#: A line that says why a build failed: Bazel's own, its rules', a compiler's or a shell's.
_CAUSE = re.compile(r"^ERROR:|^Error in |\berror: |: (command )?not found$")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SHOWN_CAUSES, _SHOWN_COLUMNS = 12, 400


def failure_lines(log: Path, start: int) -> List[str]:
    """The errors of the command that begins at an offset, or else its last words.

    build.py ends with a traceback that says only that Bazel failed.
    """
    found: List[str] = []
    last: Deque[str] = collections.deque(maxlen=5)
    with log.open(encoding="utf-8", errors="replace") as stream:
        stream.seek(start)
        next(stream)  # the command itself
        for raw in stream:
            line = _COLOUR.sub("", raw).rstrip()
            shown = line[:_SHOWN_COLUMNS]
            last.append(shown)
            if _CAUSE.search(line) and shown not in found and len(found) < _SHOWN_CAUSES:
                found.append(shown)
    return found or list(last)


def find_wheel(folder: Path, name: str, version: str, log: Path) -> Path:
    built = sorted(folder.glob("*.whl"))
    fault = f"build.py ended well but made no {name} wheel"
    misnamings = []
    for path in built:
        its_name, its_version = split_file_name(path.name)
        if (its_name, re.sub(r"\.post\d+", "", its_version)) == (name, version):
            return path
        if its_name == name:
            fault = f"build.py ended well but made no {name} wheel of version {version}"
        misnamings.append(misnaming(its_name))
    raise JaxSetupError(
        fault,
        *unique(f"found: {path.name}" for path in built),
        *unique(f"misnamed: {why}" for why in misnamings if why),
        f"the log is {log}",
    )


def keep_in_wheelhouse(path: Path, name: str) -> None:
    """Copy a wheel or a log into the site's wheelhouse, if it has one."""
    folder = site_setting(WHEELHOUSE)
    if not folder or not path.exists():
        return
    target = Path(folder, name)
    target.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(target) as scratch:
        shutil.copyfile(path, scratch)


def keep_wheel(pkg: PackageBase, wheel: Path) -> None:
    """Give the site's wheelhouse, if it has one, a copy of a wheel that is fit for an index."""
    folder = site_setting(WHEELHOUSE)
    if not folder:
        return
    # The copy's tag may name another glibc than the build's does.
    pattern = re.sub(r"-(many)?linux[\d_]*_([a-z]\w*)\.whl$", r"-*linux*_\2.whl", wheel.name)
    earlier = next(Path(folder).glob(pattern), None)
    if earlier:
        progress(f"keeping the earlier {earlier}, whose checksum a release table may hold")
        return
    with tempfile.TemporaryDirectory(dir=pkg.stage.path) as scratch:
        try:
            run_shared_module(pkg.spec, "install_wheels.fitness", str(wheel), scratch)
            (wheel,) = Path(scratch).glob("*.whl")
        except InstallError:  # it has printed why, and the build took hours
            progress(f"warning: keeping {wheel.name} as built; publish it with `promote --repair`")
        keep_in_wheelhouse(wheel, wheel.name)
