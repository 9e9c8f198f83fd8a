"""A wheel file: its name, its metadata, and safe access to its contents."""

from __future__ import annotations

import contextlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from email.parser import HeaderParser
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.tags import Tag
from packaging.utils import parse_wheel_filename
from packaging.version import InvalidVersion, Version

from ..common import JaxSetupError
from ..common.projects import Project, is_library, normalize, project_of

try:  # it inflates in half of zlib's time
    from isal import isal_zlib as inflater
except ImportError:
    inflater = zlib  # type: ignore[misc]

_CORRUPT: Any = (zipfile.BadZipFile, zlib.error, inflater.error, EOFError, NotImplementedError)

# The largest real wheel unpacks to 1.5 GB, and the fullest has under 1,000 files.
MAX_UNPACKED_BYTES = 8 << 30
MAX_FILES = 20_000
#: For what is read whole: the zip's directory, and each metadata file.
MAX_LISTING_BYTES = 8 << 20


class _Archive(zipfile.ZipFile):
    def open(self, name: Any, *arguments: Any, **options: Any) -> Any:
        """zipfile has no option for another inflater."""
        stream = super().open(name, *arguments, **options)
        if getattr(name, "compress_type", None) == zipfile.ZIP_DEFLATED:
            vars(stream)["_decompressor"] = inflater.decompressobj(-zlib.MAX_WBITS)
        return stream


@dataclass(frozen=True)
class Wheel:
    path: Path
    name: str
    version: Version
    tags: frozenset[Tag]
    project: Project

    @classmethod
    def at(cls, path: Path, jax_only: bool = True) -> Wheel | None:
        """The wheel at a path, or None if its name is not that of one."""
        try:
            name, version, _, tags = parse_wheel_filename(path.name)
        except ValueError:
            return None
        # A browser saves a second download as `x-any (1).whl`, which passes for a platform.
        if not all(re.fullmatch(r"\w+", tag.platform) for tag in tags):
            return None
        project = project_of(name)
        if jax_only and is_library(project):
            return None
        return cls(path, normalize(name), version, tags, project)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    def damaged(self, cause: object) -> JaxSetupError:
        return JaxSetupError(f"{self.path} is damaged: {cause}", "download or build it again")

    def _too_large(self, what: str) -> JaxSetupError:
        return JaxSetupError(
            f"{self.path} is too large: {what}", "no JAX wheel comes near that; check its origin"
        )

    @contextlib.contextmanager
    def open(self) -> Iterator[zipfile.ZipFile]:
        """The archive, once its size and its paths have been found acceptable."""
        too_many = self._too_large(f"it lists over {MAX_FILES} files")

        class Capped(io.BufferedReader):
            def read(self, size: int | None = -1, /) -> bytes:
                if (size or 0) > MAX_LISTING_BYTES:
                    raise too_many
                return super().read(size)

        try:
            with Capped(io.FileIO(str(self.path))) as stream, _Archive(stream) as archive:
                if len(archive.infolist()) > MAX_FILES:
                    raise too_many
                self._check(archive.infolist())
                yield archive
        except _CORRUPT as error:
            raise self.damaged(f"it is cut short or corrupt ({error})") from None

    def _check(self, members: list[zipfile.ZipInfo]) -> None:
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise self._too_large(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB")
        for member in members:
            path = PureWindowsPath(member.filename)  # reads both kinds of separator
            if path.anchor or ".." in path.parts:
                raise self.damaged(f"the path {member.filename} leaves the prefix")
            if member.flag_bits & 1:
                raise self.damaged(f"{member.filename} is encrypted")
            is_metadata = path.parent.suffix == ".dist-info"
            if is_metadata and member.file_size > MAX_LISTING_BYTES:
                raise self._too_large(f"{member.filename} is over {MAX_LISTING_BYTES >> 20} MiB")

    @cached_property
    def gpu(self) -> str:
        """The vendor whose libraries it needs. A jaxlib of 0.4 could have those built in."""
        if self.name != "jaxlib" or self.version.release >= (0, 5):
            return self.project.gpu
        with self.open() as archive:
            found = re.search(r"(?m)^jaxlib/(rocm|cuda)/.*\.so$", "\n".join(archive.namelist()))
        return found[1] if found else ""

    @cached_property
    def metadata(self) -> Message:
        with self.open() as archive:
            names = [n for n in archive.namelist() if n.partition(".dist-info/")[2] == "METADATA"]
            names = [name for name in names if name.count("/") == 1]
            if len(names) != 1:
                raise self.damaged("it does not hold exactly one METADATA file")
            metadata = HeaderParser().parsestr(archive.read(names[0]).decode("utf-8", "replace"))
        name, version = metadata.get("Name", ""), metadata.get("Version", "")
        with contextlib.suppress(ValueError):
            if (normalize(name), Version(version)) == (self.name, self.version):
                return metadata
        raise self.damaged(f"its metadata is that of {name} {version}")

    def verify(self) -> None:
        """Raise unless it is whole and is what its name says. Nothing is unpacked."""
        with self.open() as archive:
            corrupt = archive.testzip()
        if corrupt or not self.metadata:
            raise self.damaged(f"{corrupt} is corrupt")

    @cached_property
    def requirements(self) -> list[Requirement]:
        try:
            return [Requirement(text) for text in self.metadata.get_all("Requires-Dist", [])]
        except InvalidRequirement as error:
            raise self.damaged(error) from None

    def accepts(self, other: Wheel) -> bool:
        return not unmet(self, other)


def needs_on(wheel: Any, other: Any, extra: str = "") -> Iterator[Requirement]:
    """Yield what one wheel or distribution asks of another, under the running Python."""
    for need in wheel.requirements:
        is_named = normalize(need.name) == other.name
        if is_named and (not need.marker or need.marker.evaluate({"extra": extra})):
            yield need


def unmet(wheel: Any, other: Any, extra: str = "") -> Requirement | None:
    with contextlib.suppress(InvalidVersion):  # pip may have installed one with any version
        version, needs = Version(str(other.version)), needs_on(wheel, other, extra)
        return next((n for n in needs if not n.specifier.contains(version, True)), None)
    return None
