"""JAX's wheels on a web server that may state no checksums: an index, or one flat page."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

import pypi_simple
from packaging.utils import parse_wheel_filename

from spack_repo.jax_rocm.common import JaxSetupError, files, progress, versions
from spack_repo.jax_rocm.common.projects import normalize, parse_name
from spack_repo.jax_rocm.install_wheels.archive import MAX_UNPACKED_BYTES
from spack_repo.jax_rocm.table.model import Table

from ..host import http
from .origin import Entry, Wheelhouse

_MOST_PAGE_BYTES = 32 << 20


class Link(NamedTuple):
    url: str
    name: str
    version: str

    @property
    def path(self) -> str:
        return unquote(urlsplit(self.url).path).lstrip("/")

    @property
    def filename(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def root(self) -> str:
        """Return the server's URL without any password, since it goes into a table."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    @property
    def sha256(self) -> str:
        """Return the checksum that the page states, if it states one."""
        return parse_qs(urlsplit(self.url).fragment).get("sha256", [""])[0].lower()


def _last_part(url: str) -> str:
    path = unquote(urlsplit(url).path).removesuffix("index.html")
    return path.rstrip("/").rpartition("/")[2]


def _wheel_at(url: str) -> Link | None:
    try:
        name, version, *_ = parse_wheel_filename(_last_part(url))
    except ValueError:
        return None
    return Link(url, normalize(name), str(version)) if parse_name(name) else None


class Server:
    """The certificates and the proxy are pip's."""

    def __init__(self, timeout: float) -> None:
        self._session, self._timeout = http.Session(), timeout

    def _get(self, url: str, path: Path, most_bytes: int) -> str:
        """Returns the URL that it was led to."""

        def attempt() -> str:
            with path.open("wb") as stream:
                return self._session.save(url, stream, self._timeout, most_bytes)

        try:
            return http.retrying(attempt)
        except http.Failure as cause:
            cure = "the table is unchanged; check --listing, --timeout and your proxy"
            raise JaxSetupError(f"cannot fetch {url}: {cause}", cure) from None

    def _urls_on(self, url: str, scratch: Path) -> list[str]:
        base = self._get(url, scratch / "page", _MOST_PAGE_BYTES)
        page = pypi_simple.RepositoryPage.from_html((scratch / "page").read_bytes(), base)
        return [link.url for link in page.links if "data-yanked" not in link.attrs]

    def links(self, url: str, scratch: Path) -> list[Link]:
        """List the wheels on a page, and on the pages of JAX's projects that it leads to."""
        urls = self._urls_on(url, scratch)
        for page in dict.fromkeys(each for each in urls if parse_name(_last_part(each))):
            urls += self._urls_on(page, scratch)
        found = {link.filename: link for link in filter(None, map(_wheel_at, urls))}
        if not found:
            cure = "name a page of wheels, or an index of projects, as pip takes them"
            raise JaxSetupError(f"{url} lists none of JAX's wheels", cure)
        return list(found.values())

    def download(self, link: Link, folder: Path) -> None:
        progress(f"reading {link.filename}")
        self._get(link.url, folder / link.filename, MAX_UNPACKED_BYTES)
        if link.sha256 and link.sha256 != files.sha256(folder / link.filename):
            raise JaxSetupError(
                f"{link.filename} has another checksum than its page states",
                "the table is unchanged; try again, or tell whoever keeps that page",
            )


class Downloaded(Wheelhouse):
    """Wheels that are here for the moment, under the paths that they have on their server."""

    def __init__(self, folder: Path, links: Iterable[Link]) -> None:
        super().__init__(folder)
        self._paths = {link.filename: link.path for link in links}

    def _entries(self, name: str) -> list[Entry]:
        entries = super()._entries(name)
        return [dataclasses.replace(each, path=self._paths[each.filename]) for each in entries]


def chosen(links: list[Link], wanted: list[str]) -> list[Link]:
    """Keep the links of some versions, or all. A version with a `+` means that build alone."""

    def is_meant(link: Link, version: str) -> bool:
        label = version.partition("+")[2]
        is_of_release = versions.base(link.version) == versions.base(version)
        # jax itself has no label.
        return is_of_release and (not label or link.version.partition("+")[2] in (label, ""))

    for version in wanted:
        meant = [link.version for link in links if is_meant(link, version)]
        if not any("+" in each or "+" not in version for each in meant):
            there = sorted({link.version for link in links}, key=versions.sort_key)
            cure = f"name one of its versions, such as {', '.join(there[-5:])}"
            raise JaxSetupError(f"that page has no wheel of {version}", cure)
    return [link for link in links if not wanted or any(is_meant(link, v) for v in wanted)]


def lacking(links: Iterable[Link], known: Table) -> Iterator[Link]:
    """A lock file relies on the table's entry, so one from another place stands."""
    for link in links:
        release = known.get(link.name, link.version)
        listed = {file.name: file.sha256 for file in release.files} if release else {}
        if release and release.row.get("root") != link.root:
            progress(f"skipped {link.filename}: the table has {release} from another place")
        elif link.filename not in listed:
            yield link
        elif link.sha256 and link.sha256 != listed[link.filename]:
            progress(f"warning: {link.filename} has changed there, so it no longer installs")
