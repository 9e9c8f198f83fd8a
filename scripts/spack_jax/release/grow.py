"""Decides which of an origin's files belong in the table, and adds them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from spack_repo.jax_rocm.common import JaxSetupError, progress, versions
from spack_repo.jax_rocm.common.lists import unique
from spack_repo.jax_rocm.common.projects import CPU_KINDS, parse_name
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.common.wheel_names import pjrt_name, wheel_name
from spack_repo.jax_rocm.rules.pythons import OLDEST_PYTHON
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.wheel_tags import is_one_python, wheel_slot

from . import requirements, rows
from .origin import Entry, Origin

#: Builtin's oldest. What is older, 0.0.0 for one, only holds a name.
OLDEST_JAX = "0.4.3"

#: How far past the newest known major to look. ROCm once went from 7 to 10.
_MAJORS_AHEAD = 5
_OLDEST_MAJOR = {"rocm": 6, "cuda": 12}


@dataclass(frozen=True)
class Offer:
    """The usable files of one version of one project."""

    name: str
    version: Version
    entries: list[Entry]
    pjrt: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


@dataclass
class Survey:
    offers: list[Offer] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def report(self) -> None:
        for line in unique(self.skipped):
            progress(f"skipped {line}")


def plugin_names(table: Table) -> Iterator[str]:
    for gpu, oldest in _OLDEST_MAJOR.items():
        newest = max((r.project.major for r in table.select("plugin", gpu)), default=oldest)
        for major in range(oldest, newest + _MAJORS_AHEAD + 1):
            yield wheel_name("plugin", gpu, str(major))


def _slot(filename: str) -> object:
    return wheel_slot(filename) or "sdist"


class Finder:
    """`is_site` takes every version, as a site wants of its nightlies; else only the best."""

    def __init__(
        self, origin: Origin, table: Table, is_site: bool = False, yanked_sdist: bool = False
    ) -> None:
        self._origin, self._table, self._is_site = origin, table, is_site
        self._yanked_sdist = yanked_sdist
        self._survey = Survey()

    def _why_not(self, name: str, entry: Entry) -> str | None:
        slot = wheel_slot(entry.filename)
        if parse_name(name) and entry.version.release < versions.numbers(OLDEST_JAX):
            return f"a placeholder, or older than {OLDEST_JAX}"
        if entry.yanked and (slot or not self._yanked_sdist):
            return "yanked"
        if entry.version.is_prerelease and not self._is_site:
            return "a prerelease"
        if not entry.sha256:
            return "the index gives no SHA-256"
        if not slot:
            is_sdist = name == "jax" and entry.filename.endswith(".tar.gz")
            return None if is_sdist else f"{entry.filename} is for no platform that Spack names"
        python, _ = slot
        if is_one_python(python) and not within(python, f"{OLDEST_PYTHON}:"):
            return f"its wheels for Python {python}"
        return None

    def offers(self, name: str, wanted: Callable[[str], bool] = bool) -> list[Offer]:
        """List the usable versions, newest first, with one file for each Python and platform."""
        usable: dict[Version, dict[object, Entry]] = {}
        for entry in sorted(self._origin.entries(name), key=lambda entry: entry.filename):
            if wanted(versions.base(str(entry.version))):
                if reason := self._why_not(name, entry):
                    self._skip(f"{name} {entry.version}", reason)
                else:
                    usable.setdefault(entry.version, {}).setdefault(_slot(entry.filename), entry)
        return [Offer(name, v, list(usable[v].values())) for v in sorted(usable, reverse=True)]

    def _skip(self, what: object, reason: str) -> None:
        self._survey.skipped.append(f"{what}: {reason}")

    def _pjrt_for(self, plugin: Offer, pjrts: list[Offer]) -> Offer | None:
        name = pjrt_name(plugin.name)
        known = self._table.get(plugin.name, str(plugin.version))
        if known:
            specifier = SpecifierSet(f"==={known.row.get('pjrt')}")
        else:
            metadata = self._origin.metadata(rows.reference(plugin.entries))
            specifier = requirements.specifier_for(metadata, name) or SpecifierSet()
        in_table = [Offer(name, Version(r.version), []) for r in self._table.named(name)]
        fitting = [
            offer
            for offer in pjrts + in_table
            if offer.version.release == plugin.version.release
            and offer.version.local == plugin.version.local
            and specifier.contains(offer.version, prereleases=True)
        ]
        return min(fitting, key=lambda offer: offer.version != plugin.version, default=None)

    def _pairs(self, name: str, wanted: Callable[[str], bool]) -> None:
        plugins = self.offers(name, wanted)
        pjrts = self.offers(pjrt_name(name), wanted) if plugins else []
        covered: set[object] = set()
        for plugin in plugins:
            slots = {(plugin.version.release, _slot(e.filename)) for e in plugin.entries}
            if slots <= covered and not self._is_site:
                self._skip(plugin, "a later post release replaces it")
            elif pjrt := self._pjrt_for(plugin, pjrts):
                covered |= slots
                pair = [pjrt, dataclasses.replace(plugin, pjrt=str(pjrt.version))]
                self._survey.offers += [o for o in pair if o not in self._survey.offers]
            else:
                self._skip(plugin, "it has no pjrt that satisfies it")

    def survey(self, plugins: list[str], wanted: Callable[[str], bool] = bool) -> Survey:
        """What the origin has of the JAX releases that `wanted` accepts."""
        for name in CPU_KINDS:
            self._survey.offers += self.offers(name, wanted)
        for name in plugins:
            self._pairs(name, wanted)
        return self._survey


def changed_files(origin: Origin, release: Release) -> list[str]:
    now = {entry.filename: entry.sha256 for entry in origin.entries(release.name)}
    return [
        file.name for file in release.files if (now.get(file.name) or file.sha256) != file.sha256
    ]


def lacking(table: Table, offer: Offer) -> list[Entry]:
    """The offer's files for a Python and platform that the table has none for."""
    known = table.get(offer.name, str(offer.version))
    slots = {_slot(file.name) for file in known.files} if known else set()
    return [entry for entry in offer.entries if _slot(entry.filename) not in slots]


def additions(origin: Origin, table: Table, offers: list[Offer], root: str = "") -> list[Release]:
    """New rows, and old rows with files appended. What a row says already never changes."""
    releases = []
    for offer in offers:
        known = table.get(offer.name, str(offer.version))
        if known and (changed := changed_files(origin, known)):
            raise JaxSetupError(
                f"{changed[0]} is in the table with another checksum",
                "lock files depend on that entry, so the table is unchanged",
                f"a rebuilt wheel needs a new version, such as {offer.version.public}+site1",
            )
        new = lacking(table, offer)
        if not new:
            continue
        if known and known.row.get("root", "") != root:
            raise JaxSetupError(
                f"{known} is in the table with files from another place than {new[0].filename}",
                "keep a release's files in one folder, or give this build a local version",
            )
        more = {key: value for key, value in (("pjrt", offer.pjrt), ("root", root)) if value}
        release = Release(rows.new_row(origin, offer.name, new, **more))
        rows.check_declared(release)
        if known:
            files = known.row["files"] + release.row["files"]
            files.sort(key=lambda file: file["path"].rpartition("/")[2])
            release = Release({**known.row, "files": files})
        releases.append(release)
    return releases
