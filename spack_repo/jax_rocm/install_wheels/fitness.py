"""Tells why a built wheel is unfit for a package index, and makes a copy that is fit."""

from __future__ import annotations

import csv
import io
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..common import JaxSetupError, files
from ..common.command_line import Parser, exit_status
from ..common.installed import is_shared_library
from ..common.lists import unique
from ..common.versions import numbers
from ..table.wheel_tags import oldest_glibc
from .archive import Wheel
from .elf import ORIGIN, Library

#: By N, the newest symbol versions that manylinux_2_N allows, from auditwheel 6.8.2's policy.
_MANYLINUX = {
    17: {"GLIBCXX": "3.4.19", "CXXABI": "1.3.7", "GCC": "4.8.0"},
    24: {"GLIBCXX": "3.4.22", "CXXABI": "1.3.10", "GCC": "4.8.0"},
    27: {"GLIBCXX": "3.4.24", "CXXABI": "1.3.11", "GCC": "7.0.0"},
    31: {"GLIBCXX": "3.4.28", "CXXABI": "1.3.12", "GCC": "7.0.0"},
    34: {"GLIBCXX": "3.4.29", "CXXABI": "1.3.13", "GCC": "11.0"},
    35: {"GLIBCXX": "3.4.30", "CXXABI": "1.3.13", "GCC": "12.0.0"},
    39: {"GLIBCXX": "3.4.33", "CXXABI": "1.3.15", "GCC": "14.0.0"},
}
#: Stands for the N of a symbol version that is newer than all of those.
_NO_MANYLINUX = sys.maxsize

_PIP_PACKAGES = ("_rocm_sdk_core", "_rocm_sdk_libraries")
_GPU_FAMILIES = (
    *("950_dcgpu", "94X_dcgpu", "90a", "90X_dcgpu", "908", "906", "900", "120X_all"),
    *("1153", "1152", "1151", "1150", "110X_all", "103X_all", "101X_dgpu"),
)
_PIP_FOLDERS = (
    *_PIP_PACKAGES,
    *(f"_rocm_sdk_libraries_gfx{family}" for family in _GPU_FAMILIES),
    *(f"../../python3.{n}/dist-packages/{name}" for n in range(9, 16) for name in _PIP_PACKAGES),
)
_TOPS = ("$ORIGIN/..", "$ORIGIN/../..")
#: Where upstream's plugin and pjrt, 0.10.0 to 0.12.0, look for a ROCm from pip, in their order.
_PIP_ENTRIES = (
    *(f"{top}/rocm/lib" for top in _TOPS),
    *(f"{top}/{folder}/lib" for top in _TOPS for folder in _PIP_FOLDERS),
)

#: Folders that mean the same on every machine.
_STANDARD = re.compile(r"(/opt/rocm|/usr/local/cuda|(/usr|/usr/local)?/lib(64)?)(-[\d.]+)?(/|$)")


def _libraries(wheel: Wheel, scratch: Path) -> Iterator[tuple[str, Library]]:
    """Yield each ELF library with its name in the wheel. Only one is on disk at a time."""
    with wheel.open() as archive:
        for name in filter(is_shared_library, archive.namelist()):
            with archive.open(name) as stream:
                if stream.read(4) != b"\x7fELF":
                    continue
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                try:
                    library = Library(Path(archive.extract(name, folder)))
                except JaxSetupError as error:
                    raise wheel.damaged(error.fault) from None
                yield name, library


def _stray_entries(library: Library) -> list[str]:
    """List the entries that depend on the working directory or on the build machine."""
    if library.search_path == [""]:  # the loader ignores it
        return []
    entries = (entry for entry in library.search_path if not ORIGIN.match(entry))
    return [entry for entry in entries if not _STANDARD.match(os.path.normpath(entry))]


def _lacks_pip_entries(wheel: Wheel, name: str, library: Library) -> bool:
    """pip has no ROCm 6. Some of upstream's wheels before 0.10 name only the folder `rocm`."""
    top = "$ORIGIN" + "/.." * name.count("/")
    if wheel.project.gpu != "rocm" or wheel.project.major < 7 or top not in _TOPS:
        return False
    folders = _PIP_PACKAGES if wheel.version.release >= (0, 10) else ("rocm",)
    return any(f"{top}/{folder}/lib" not in library.search_path for folder in folders)


def _oldest_manylinux(symbol_version: str) -> int:
    """Return the N of the oldest manylinux_2_N that has it, or 0 if the tags say nothing of it."""
    family, _, version = symbol_version.replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36").partition("_")
    needed = numbers(version)
    if family == "GLIBC" and len(needed) > 1:
        return needed[1]
    if family not in _MANYLINUX[17] or not needed:
        return 0
    enough = (n for n, newest in _MANYLINUX.items() if needed <= numbers(newest[family]))
    return next(enough, _NO_MANYLINUX)


def _platform(wheel: Wheel) -> str:
    return wheel.path.stem.rpartition("-")[2]


def _true_platform(wheel: Wheel, symbol_versions: Iterable[str]) -> str:
    """Return the platform tag that the symbols bear out, which is never older than its own."""
    linux = re.search(r"\b(?:linux|manylinux\d+|manylinux_2_\d+)_(\w+)$", _platform(wheel))
    needed = max(map(_oldest_manylinux, symbol_versions), default=0)
    claimed = oldest_glibc(wheel.path.name)
    if not linux or (claimed and needed <= numbers(claimed)[1]):
        return _platform(wheel)
    if needed == _NO_MANYLINUX:
        return f"linux_{linux[1]}"
    return f"manylinux_2_{max(needed, min(_MANYLINUX))}_{linux[1]}"


def faults(wheel: Wheel, scratch: Path) -> list[str]:
    """List what makes a wheel unfit. A fault of several libraries is given for the first."""
    found: dict[str, str] = {}
    versions: set[str] = set()
    for name, library in _libraries(wheel, scratch):
        versions.update(library.symbol_versions())
        for entry in _stray_entries(library):
            why = "a folder of the build machine"
            if not os.path.isabs(entry):
                why = "which is relative to the working directory"
            found.setdefault(f"searches {entry!r}, {why}", name)
        if _lacks_pip_entries(wheel, name, library):
            found.setdefault("does not search the folders of a ROCm from pip", name)
    lines = [f"{name} {fault}" for fault, name in found.items()]
    platform = _true_platform(wheel, versions)
    if platform != _platform(wheel):
        newest = max(sorted(versions), key=_oldest_manylinux, default="")
        why = f", since it needs {newest}" if newest else ""
        lines.append(f"its tag is {_platform(wheel)} and should be {platform}{why}")
    return lines


def _fit_search_path(wheel: Wheel, name: str, library: Library) -> list[str]:
    stray = _stray_entries(library)
    kept = [entry for entry in library.search_path if entry not in stray]
    if not _lacks_pip_entries(wheel, name, library):
        return kept
    # As in upstream's wheels, a ROCm from pip outranks /opt/rocm.
    own = (entry for entry in kept if ORIGIN.match(entry) and entry not in _PIP_ENTRIES)
    return unique([*own, *_PIP_ENTRIES, *filter(None, kept)])


def _retagged(wheel: Wheel, text: str, platform: str) -> str:
    """Give a WHEEL file another platform."""
    lines = [line for line in text.splitlines() if line and not line.startswith("Tag:")]
    lines += sorted({f"Tag: {tag.interpreter}-{tag.abi}-{platform}" for tag in wheel.tags})
    return "\n".join(lines) + "\n"


def _rehashed(text: str, changed: dict[str, Path]) -> str:
    """Give a RECORD file the checksums and sizes of the files that changed."""
    result = io.StringIO()
    for row in filter(None, csv.reader(text.splitlines())):
        if path := changed.get(row[0]):
            row = [row[0], files.record_digest(path), str(path.stat().st_size)]
        csv.writer(result, lineterminator="\n").writerow(row)
    return result.getvalue()


def _repack(archive: zipfile.ZipFile, changed: dict[str, Path], target: Path) -> None:
    """Keep the order, the dates and the modes, so that each run gives the same bytes."""
    with zipfile.ZipFile(target, "w") as packed:
        for old in archive.infolist():
            path = changed.get(old.filename)
            new = zipfile.ZipInfo(old.filename, old.date_time)
            new.external_attr, new.compress_type = old.external_attr, zipfile.ZIP_DEFLATED
            new.file_size = path.stat().st_size if path else old.file_size
            with path.open("rb") if path else archive.open(old) as source:
                with packed.open(new, "w") as sink:
                    shutil.copyfileobj(source, sink)


def _dist_info_file(wheel: Wheel, archive: zipfile.ZipFile, file: str) -> tuple[str, str]:
    """Return its name in the wheel, and its text."""
    for name in archive.namelist():
        if re.fullmatch(rf"[^/]+\.dist-info/{file}", name):
            return name, archive.read(name).decode("utf-8", "replace")
    raise wheel.damaged(f"it has no {file} file")


def fit_copy(wheel: Wheel, folder: Path) -> Path:
    """Write a fit copy into a folder. That of a wheel that is already fit has the same bytes."""
    wheel.verify()
    folder.mkdir(parents=True, exist_ok=True)
    if folder.samefile(wheel.path.parent):
        raise JaxSetupError(f"{folder} holds the wheel itself", "name another folder for the copy")
    with tempfile.TemporaryDirectory(dir=folder) as scratch, wheel.open() as archive:
        changed: dict[str, Path] = {}
        versions: set[str] = set()

        def replacement(name: str) -> Path:
            return changed.setdefault(name, Path(scratch, str(len(changed))))

        for name, library in _libraries(wheel, Path(scratch)):
            versions.update(library.symbol_versions())
            entries = _fit_search_path(wheel, name, library)
            if entries != library.search_path:
                library.set_search_path(entries)
                library.path.rename(replacement(name))
        platform = _true_platform(wheel, versions)
        if platform != _platform(wheel):
            name, text = _dist_info_file(wheel, archive, "WHEEL")
            replacement(name).write_bytes(_retagged(wheel, text, platform).encode())
        target = folder / f"{wheel.path.stem.rpartition('-')[0]}-{platform}.whl"
        with files.replacing(target) as part:
            if changed:
                name, text = _dist_info_file(wheel, archive, "RECORD")
                record = _rehashed(text, changed)
                replacement(name).write_bytes(record.encode())
                _repack(archive, changed, part)
            else:
                shutil.copyfile(wheel.path, part)
    return target


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="fitness", description="Copy a wheel, and make it fit for an index.")
    parser.path("wheel", "WHEEL", "a built wheel")
    parser.path("folder", "FOLDER", "where to put the copy, whose path is printed")
    args = parser.parse_args(argv)
    wheel = Wheel.at(args.wheel, jax_only=False)
    if not wheel:
        raise JaxSetupError(f"{args.wheel} is not named as a wheel is", "give a built .whl file")
    print(fit_copy(wheel, args.folder))
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
