"""Puts files that are installed in one prefix into another."""

import contextlib
import os
import re
import shlex
import shutil
import stat
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from ..common import bytecode_dates
from ..common.installed import Distribution
from . import ownership

_LARGE_BYTES = 1 << 18

#: A script's first lines, as installers write them for a plain path and for any other, and as
#: Spack does for a long one.
_START = re.compile(rb"#!/bin/sh\n'''exec' .*\n' '''.*\n|(#!.*sbang\n)?#!.*python.*\n")


def site_packages(venv: Path) -> Path:
    return next(venv.glob("lib/python*/site-packages"))


def prefix_of(distribution: Distribution) -> Path:
    return distribution.dist_info.parents[3]


def parts_of(some: Iterable[Distribution], beside: Iterable[Distribution] = ()) -> set[str]:
    """Name the packages and loose files of some distributions, relative to their prefixes."""
    others = (ownership.recorded(each, prefix_of(each)) for each in beside)
    shared = ownership.with_folders(set().union(*others))
    parts = (ownership.units(each, prefix_of(each), shared) for each in some)
    return set(ownership.outermost(set().union(*parts) - shared))


def write_script(path: Path, command: Iterable[str]) -> None:
    """A first line that named Python could hold no space, nor a long path."""
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'))
    path.chmod(path.parent.stat().st_mode & 0o777)


def hard_link(source: str, target: str) -> bool:
    """Link a file if the file system allows it. No link may look old to a purge."""
    with contextlib.suppress(OSError):
        if time.time() - os.path.getmtime(source) > 24 * 3600:
            os.utime(source)
        os.link(source, target)
        return True
    return False


class Placer:
    """Fills a venv that its users know as `known_as`. A file that is there already stays.

    It copies what people edit, and makes hard links to large files. With `as_links` it makes
    symbolic links instead, one for each file, so that no installer can write through one.
    """

    def __init__(self, venv: Path, known_as: Path, as_links: bool = False) -> None:
        self._venv, self._as_links, self._known_as = venv, as_links, known_as
        self._now = int(time.time())
        #: The real path of the venv that this one replaces. Scripts and .pth files may name it.
        self.replaces = known_as

    def add_distributions(self, distributions: Iterable[Distribution]) -> None:
        for each in distributions:
            for name in sorted(parts_of([each]), key=lambda name: name.endswith(".dist-info")):
                target = self._venv / name
                is_new_script = name.startswith("bin/") and not target.exists()
                if os.path.lexists(prefix_of(each) / name):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    self.add(prefix_of(each), name)
                if is_new_script:
                    self._run_under_the_venv(target)

    def add(self, prefix: Path, name: str, without: Collection[str] = ()) -> None:
        """Add a file or a whole folder, less some of its parts. All are relative to `prefix`."""
        source, target = f"{prefix}/{name}", f"{self._venv}/{name}"
        if name in without:
            return
        facts = os.lstat(source)
        if not stat.S_ISDIR(facts.st_mode):
            with contextlib.suppress(FileExistsError):
                self._put(prefix, source, target, facts)
            return
        names, is_new = os.listdir(source), not os.path.lexists(target)
        if is_new:
            os.mkdir(target, 0o777 if facts.st_mode & stat.S_IROTH else facts.st_mode | 0o700)
        for inner in names:
            self.add(prefix, f"{name}/{inner}" if name else inner, without)
        # Python would import an emptied folder as a package.
        if without and names and is_new and not os.listdir(target):
            os.rmdir(target)

    def _put(self, prefix: Path, source: str, target: str, facts: os.stat_result) -> None:
        if source.endswith((".dist-info/METADATA", ".dist-info/RECORD")):  # we may rewrite these
            self._copy(source, target, 0o666)
        elif stat.S_ISLNK(facts.st_mode):
            folder = os.path.dirname(source)
            end = os.path.normpath(os.path.join(folder, os.readlink(source)))
            is_inside = end.startswith(f"{prefix}/") and not self._as_links
            os.symlink(os.path.relpath(end, folder) if is_inside else end, target)
        elif self._as_links:
            os.symlink(source, target)
        elif not stat.S_ISREG(facts.st_mode):  # a socket or a pipe
            return
        elif facts.st_size < _LARGE_BYTES or source.endswith((".py", ".pyc")):
            self._copy(source, target, facts.st_mode)
        elif not os.path.lexists(target) and not hard_link(source, target):
            shutil.copy(source, target)

    def _copy(self, source: str, target: str, mode: int) -> None:
        with open(source, "rb", buffering=0) as stream:
            data = stream.read()
        if source.endswith(".pyc") and bytecode_dates.is_up_to_date(source, data):
            data = bytecode_dates.redated(data, self._now)
        elif self.replaces is not self._known_as and b"\0" not in data:
            data = data.replace(bytes(self.replaces) + b"/", bytes(self._known_as) + b"/")
        with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as copy:
            copy.write(data)
        if source.endswith(".py"):
            os.utime(target, (self._now, self._now))

    def _run_under_the_venv(self, script: Path) -> None:
        start = _START.match(script.read_bytes()) if script.is_file() else None
        if start:
            python = shlex.quote(f"{self._known_as}/bin/python")
            lines = f"#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n"
            script.unlink()  # it may be a link
            script.write_bytes(os.fsencode(lines) + start.string[start.end() :])
            script.chmod(script.parent.stat().st_mode & 0o777)
