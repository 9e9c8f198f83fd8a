"""Where new releases come from: a package index, or a folder of wheels."""

from __future__ import annotations

import contextlib
import re
import tempfile
import urllib.parse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.message import Message
from email.parser import HeaderParser
from functools import cache
from pathlib import Path
from typing import TypeVar, Union

import pypi_simple
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from spack_repo.jax_rocm.common import JaxSetupError, files, progress
from spack_repo.jax_rocm.install_wheels.archive import Wheel
from spack_repo.jax_rocm.install_wheels.choose import scan

from ..host import http, pip

T = TypeVar("T")

_NO_INDEX = (pypi_simple.UnsupportedContentTypeError, pypi_simple.UnsupportedRepoVersionError)


@dataclass(frozen=True)
class Entry:
    """One file on offer."""

    filename: str
    version: Version
    #: Below the index's host, or below the wheelhouse.
    path: str
    sha256: str
    size: int | None = None
    yanked: bool = False


def as_wheel(path: Path) -> Wheel:
    wheel = Wheel.at(path, jax_only=False)
    assert wheel
    return wheel


class Wheelhouse:
    def __init__(self, folder: Path, jax_only: bool = True) -> None:
        self.folder = folder
        self.wheels = scan(folder, jax_only)
        self.entries = cache(self._entries)

    def _entries(self, name: str) -> list[Entry]:
        named = (wheel for wheel in self.wheels if wheel.name == name)
        return [Entry(w.path.name, w.version, w.path.name, files.sha256(w.path)) for w in named]

    def fetch(self, entry: Entry) -> contextlib.AbstractContextManager[Path]:
        return contextlib.nullcontext(self.folder / entry.filename)

    def metadata(self, entry: Entry) -> Message:
        return as_wheel(self.folder / entry.filename).metadata

    def size(self, entry: Entry) -> int:
        return (self.folder / entry.filename).stat().st_size


class Index:
    """A simple-API index. Its URL, certificates and proxy are pip's unless given."""

    def __init__(self, url: str | None, timeout: float) -> None:
        self._url = url or pip.settings().get("index-url") or pypi_simple.PYPI_SIMPLE_ENDPOINT
        self._timeout, self._session = timeout, http.Session()
        self._client = pypi_simple.PyPISimple(self._url, session=self._session)
        self._packages: dict[str, pypi_simple.DistributionPackage] = {}
        self.entries = cache(self._entries)

    def _retrying(self, what: str, request: Callable[[], T]) -> T:
        def attempt() -> T:
            try:
                return request()
            except _NO_INDEX:
                raise http.Failure("the answer is not a page of a package index", True) from None
            except pypi_simple.DigestMismatchError:
                raise http.Failure("its checksum is not the one that the index lists") from None

        try:
            return http.retrying(attempt)
        except http.Failure as cause:
            host = re.sub(r"^(.*@|\w+://)", "", self._url).partition("/")[0]
            raise JaxSetupError(
                f"cannot fetch {what} from the index at {host or self._url}: {cause}",
                "the table is unchanged; check --index-url, --timeout and your proxy, then try "
                "again",
            ) from None

    def _entries(self, name: str) -> list[Entry]:
        try:
            page = self._retrying(
                f"the list of {name}", lambda: self._client.get_project_page(name, self._timeout)
            )
        except pypi_simple.NoSuchProjectError:
            return []
        entries = []
        for package in page.packages:
            filename = package.filename
            parse = parse_wheel_filename if filename.endswith(".whl") else parse_sdist_filename
            try:
                _, version, *_ = parse(filename)
            except ValueError:
                continue
            path = urllib.parse.unquote(urllib.parse.urlsplit(package.url).path)
            # A proxy serves the index's own paths below a folder of its own.
            path = path[max(path.rfind("/packages/"), 0) :].lstrip("/")
            self._packages[filename] = package
            digest = package.digests.get("sha256", "")
            entries.append(Entry(filename, version, path, digest, package.size, package.is_yanked))
        return entries

    @contextlib.contextmanager
    def fetch(self, entry: Entry) -> Iterator[Path]:
        package, download = self._packages[entry.filename], self._client.download_package
        progress(f"reading {entry.filename}")
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, entry.filename)
            self._retrying(entry.filename, lambda: download(package, path, timeout=self._timeout))
            yield path

    def metadata(self, entry: Entry) -> Message:
        package = self._packages[entry.filename]
        try:
            text = self._retrying(
                f"the metadata of {entry.filename}",
                lambda: self._client.get_package_metadata(
                    package, verify=bool(package.metadata_digests), timeout=self._timeout
                ),
            )
        except pypi_simple.NoMetadataError:
            with self.fetch(entry) as path:
                return as_wheel(path).metadata
        return HeaderParser().parsestr(text)

    def size(self, entry: Entry) -> int:
        if entry.size is not None:
            return entry.size

        def ask() -> int:
            url = self._packages[entry.filename].url
            answer = self._session.head(url, allow_redirects=True, timeout=self._timeout)
            answer.raise_for_status()
            return int(answer.headers.get("Content-Length", ""))

        return self._retrying(f"the size of {entry.filename}", ask)


Origin = Union[Wheelhouse, Index]
