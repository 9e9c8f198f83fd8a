"""Unpacks a wheel into a staging folder, checking it against its RECORD in the same pass."""

from __future__ import annotations

import configparser
import io
import os
import shutil
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, cast

import installer
from installer.destinations import SchemeDictionaryDestination
from installer.exceptions import InstallerError
from installer.records import Hash, InvalidRecordEntry, RecordEntry
from installer.sources import WheelFile
from installer.utils import Scheme, copyfileobj_with_hashing, get_launcher_kind

from ..common.installed import is_shared_library
from . import bytecode
from .archive import Wheel
from .ownership import scheme_of


class _Source(WheelFile):
    """Remembers the RECORD row of the file that is being written."""

    current: tuple[RecordEntry, BinaryIO] | None = None

    def get_contents(self) -> Iterator[Any]:
        for row, stream, is_executable in super().get_contents():
            self.current = RecordEntry.from_elements(*row), stream
            yield row, stream, is_executable
        self.current = None


class _Discard(io.RawIOBase):
    def write(self, data: Any) -> int:
        return len(data)


def _digest(stream: BinaryIO, algorithm: str = "sha256") -> tuple[Hash, int]:
    value, size = copyfileobj_with_hashing(stream, cast(BinaryIO, _Discard()), algorithm)
    return Hash(algorithm, value), size


def _spare_crcs_of_libraries(archive: zipfile.ZipFile) -> None:
    """zipfile computes no CRC for a member that states none."""
    for member in archive.infolist():
        if is_shared_library(member.filename):
            del member.CRC


class Unpacked(SchemeDictionaryDestination):
    """A wheel in a staging folder. Its RECORD is written last, once its files are final.

    Each file must match its CRC and its hash in RECORD. If the wheel's checksum `is_known`, its
    libraries are spared both. They are nearly all of its bytes.
    """

    def __init__(self, wheel: Wheel, stage: Path, is_known: bool) -> None:
        super().__init__(scheme_of(stage), sys.executable, get_launcher_kind())
        self._wheel, self._is_known = wheel, is_known
        with wheel.open() as archive:
            try:
                self._source = _Source(archive)
                self._source.validate_record(validate_contents=False)
                names = set(archive.namelist())
                lines = self._source.read_dist_info("RECORD").splitlines()
                rows = installer.records.parse_record_file(lines)
                lost = next((name for name, *_ in rows if name not in names), None)
                if lost:
                    raise wheel.damaged(f"its RECORD lists {lost}, which it does not hold")
                if is_known:
                    _spare_crcs_of_libraries(archive)
                installer.install(self._source, self, {"INSTALLER": b"spack-jax-rocm\n"})
            except FileExistsError as error:
                raise wheel.damaged(
                    f"it has a path twice, or one of another wheel: {error}"
                ) from None
            except _MALFORMED as error:
                raise wheel.damaged("; ".join(getattr(error, "issues", [])[:3]) or error) from None
        self.dist_info = self._source.dist_info_dir

    def write_file(
        self, scheme: Scheme, path: Any, stream: BinaryIO, is_executable: bool
    ) -> RecordEntry:
        expected, _ = self._source.current or (None, None)
        if expected and self._is_known and is_shared_library(path):
            super().write_file(scheme, path, io.BytesIO(), is_executable)
            with Path(self.scheme_dict[scheme], path).open("wb") as library:
                shutil.copyfileobj(stream, library)
            return RecordEntry(path, expected.hash_, expected.size)
        written = super().write_file(scheme, path, stream, is_executable)
        if expected and expected.hash_:
            actual = written.hash_
            # A script's first line is rewritten, and a RECORD may use another algorithm.
            if scheme == "scripts" or expected.hash_.name != self.hash_algorithm:
                stream.seek(0)
                actual, _ = _digest(stream, expected.hash_.name)
            if actual != expected.hash_:
                raise self._wheel.damaged(f"{expected.path} has a wrong checksum for its RECORD")
        return written

    def write_script(self, name: str, *arguments: Any, **options: Any) -> RecordEntry:
        if os.path.basename(name) != name:
            raise self._wheel.damaged(f"the script {name} leaves the prefix")
        return super().write_script(name, *arguments, **options)

    def finalize_installation(
        self, scheme: Scheme, record_file_path: str, records: Iterable[tuple[Scheme, RecordEntry]]
    ) -> None:
        self._scheme = scheme
        self._records = {Path(self.scheme_dict[s], entry.path): (s, entry) for s, entry in records}
        self.site = Path(self.scheme_dict[scheme])

    @property
    def files(self) -> list[Path]:
        return list(self._records)

    def add(self, name: str, text: str) -> None:
        entry = self.write_to_fs(self._scheme, name, io.BytesIO(text.encode()), False)
        self._records[self.site / name] = self._scheme, entry

    def rehash(self, path: Path) -> None:
        scheme, entry = self._records[path]
        with path.open("rb") as stream:
            self._records[path] = scheme, RecordEntry(entry.path, *_digest(stream))

    def write_record(self) -> None:
        record = f"{self.dist_info}/RECORD"
        super().finalize_installation(self._scheme, record, self._records.values())

    def compile(self) -> None:
        inside = os.path.join(self.site, "")
        sources = [p for p in self.files if p.suffix == ".py" and str(p).startswith(inside)]
        bytecode.compile_files(self.site, sources)


#: What `installer` raises for a wheel that breaks the format.
_MALFORMED = (
    InstallerError,
    InvalidRecordEntry,
    configparser.Error,
    AssertionError,
    KeyError,
    ValueError,
    NotADirectoryError,
)
