"""Where new releases come from: a package index, or a folder of wheels."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import time
import urllib.parse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.message import Message
from email.parser import HeaderParser
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar

import pypi_simple
import requests
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.wheels.archive import Wheel
from spack_repo.jax_rocm.wheels.choose import scan

T = TypeVar("T")

ATTEMPTS = 4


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


class Origin(Protocol):
    def entries(self, name: str) -> list[Entry]: ...
    def fetch(self, entry: Entry) -> contextlib.AbstractContextManager[Path]: ...
    def metadata(self, entry: Entry) -> Message: ...
    def size(self, entry: Entry) -> int: ...


def as_wheel(path: Path) -> Wheel:
    wheel = Wheel.at(path)
    assert wheel
    return wheel


class Wheelhouse:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.wheels = scan(folder)
        self.entries = cache(self._entries)

    def _entries(self, name: str) -> list[Entry]:
        named = (wheel for wheel in self.wheels if wheel.name == name)
        return [Entry(w.path.name, w.version, w.path.name, files.sha256(w.path)) for w in named]

    def fetch(self, entry: Entry) -> contextlib.AbstractContextManager[Path]:
        return contextlib.nullcontext(self.folder / entry.path)

    def metadata(self, entry: Entry) -> Message:
        return as_wheel(self.folder / entry.path).metadata

    def size(self, entry: Entry) -> int:
        return (self.folder / entry.path).stat().st_size


def _pip_setting(name: str) -> str | None:
    command = [sys.executable, "-m", "pip", "config", "get", f"global.{name}"]
    return (
        os.environ.get(f"PIP_{name.upper().replace('-', '_')}")
        or subprocess.run(command, capture_output=True, text=True).stdout.strip()
        or None
    )


class Index:
    """A simple-API index. Its URL, certificates and proxy are pip's unless given."""

    def __init__(self, url: str | None, timeout: float, scratch: Path) -> None:
        self._url = url or _pip_setting("index-url") or pypi_simple.PYPI_SIMPLE_ENDPOINT
        self._timeout, self._scratch = timeout, scratch
        self._client = pypi_simple.PyPISimple(self._url)
        self._client.s.verify = _pip_setting("cert") or True
        if proxy := _pip_setting("proxy"):
            self._client.s.proxies = {"http": proxy, "https": proxy}
        self._packages: dict[str, pypi_simple.DistributionPackage] = {}
        self.entries = cache(self._entries)

    def _retrying(self, what: str, request: Callable[[], T]) -> T:
        """The whole request is repeated, since a transfer may also break half way."""
        for attempt in range(ATTEMPTS):
            try:
                return request()
            except requests.HTTPError as error:
                status = error.response.status_code if error.response is not None else 0
                cause = f"the server answered {status}"
                if status < 500 and status != 429:
                    break
            except (
                pypi_simple.UnsupportedContentTypeError,
                pypi_simple.UnsupportedRepoVersionError,
            ):
                cause = "the answer is not a page of a package index"
                break
            except pypi_simple.DigestMismatchError:
                cause = "its checksum is not the one that the index lists"
            except (requests.RequestException, ValueError) as error:
                cause = f"the request failed with {type(error).__name__}"
            time.sleep(0.25 * 2**attempt * (attempt < ATTEMPTS - 1))
        host = urllib.parse.urlsplit(self._url).netloc.rpartition("@")[2]
        raise JaxSetupError(
            f"cannot fetch {what} from the index at {host or self._url}: {cause}",
            "the table is unchanged; check --index-url, --timeout and your proxy, then try again",
        )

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
                version = parse(filename)[1]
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
        path, package = (
            self._scratch / entry.sha256 / entry.filename,
            self._packages[entry.filename],
        )
        progress(f"reading {entry.filename}")
        try:
            self._retrying(
                entry.filename,
                lambda: self._client.download_package(package, path, timeout=self._timeout),
            )
            yield path
        finally:
            shutil.rmtree(path.parent, ignore_errors=True)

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
            answer = self._client.s.head(url, allow_redirects=True, timeout=self._timeout)
            answer.raise_for_status()
            return int(answer.headers.get("Content-Length", ""))

        return self._retrying(f"the size of {entry.filename}", ask)
