"""The table's entries: a release with its files and requirements, a source tree, a trial."""

import os
import re
from typing import Any, Dict, Iterable, List, NamedTuple, Optional

from ..common import versions
from ..common.projects import canonical, project_of
from ..common.ranges import specifier_range, within
from ..common.requirements import without_extras
from ..common.versions import numbers
from .wheel_tags import ANY, ANY_MAC, wheel_slot

HOST_VARIABLE = "SPACK_JAX_WHEEL_URL"


class File(NamedTuple):
    path: str
    sha256: str
    size: int
    #: The URL that `path` is relative to; empty for the package index.
    root: str = ""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def url(self, index_host: str = "") -> str:
        """Where to fetch it; empty if that is the index and no host is known."""
        root = self.root or os.environ.get(HOST_VARIABLE) or index_host
        return f"{root.rstrip('/')}/{self.path}" if root else ""


class Requirement(NamedTuple):
    #: As pip writes it, with any extras: `etils[epath]`.
    name: str
    specifier: str
    #: The range of Python versions that it applies to.
    python: str = ":"


def requirement_package(name: str) -> str:
    """The Spack package that meets a requirement."""
    name = without_extras(name)
    return name if name in ("python", "cuda", "cudnn", "nccl") else f"py-{name}"


def _requirement(name: str, bounds: str, python: str = ":") -> Requirement:
    # In a table `==3.12` stands for `==3.12.*`. An exact version has three numbers or more.
    bounds = re.sub(r"[=!]=\d+(\.\d+)?(?=,|$)", r"\g<0>.*", bounds)
    return Requirement(canonical(name), bounds, python)


def _requirements(items: Iterable[List[str]]) -> List[Requirement]:
    return [_requirement(*item) for item in items]


class Release:
    """One version of one wheel project."""

    def __init__(self, row: Dict[str, Any], root: str = "") -> None:
        self.row = row
        self.name: str = row["name"]
        self.version: str = row["version"]
        self.project = project_of(self.name)
        self.requires = _requirements(row.get("requires", ()))
        #: What each extra requires besides.
        self.extras = {name: _requirements(items) for name, items in row.get("extras", {}).items()}
        self.built_on: Optional[str] = row.get("built_on")
        self.links: List[str] = row.get("links", [])
        self.opens: List[str] = row.get("opens", [])
        self.targets: List[str] = row.get("targets", [])
        self.files = [File(f["path"], f["sha256"], f["size"], root) for f in row["files"]]
        slots = ((wheel_slot(file.name), file) for file in self.files)
        self.wheels = {slot: file for slot, file in slots if slot}
        self.sdist = next((file for file in self.files if file.name.endswith(".tar.gz")), None)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    def _wheels_on(self, platform: str) -> Dict[str, File]:
        """Map each Python to its wheel. One for this very platform outranks a wider one."""
        places = [ANY, ANY_MAC, platform] if platform.startswith("darwin") else [ANY, platform]
        return {
            python: file
            for place in places
            for (python, where), file in self.wheels.items()
            if where == place
        }

    def wheel(self, python: str, platform: str) -> Optional[File]:
        """The wheel that pip would take: this Python's, else the stable ABI's, else a pure one."""
        wheels = self._wheels_on(platform)
        stable = [each for each in wheels if each.endswith(":") and within(python, each)]
        if python in wheels:
            return wheels[python]
        if stable and not python.endswith("t"):
            return wheels[max(stable, key=versions.numbers)]
        return wheels.get(ANY)

    def pythons(self, platform: str) -> List[str]:
        """The Pythons that have a wheel on a platform, oldest first."""
        found = self._wheels_on(platform)
        return sorted(found, key=lambda python: (versions.numbers(python), python))

    def range_of(self, name: str) -> str:
        """The versions of a dependency that this release accepts under every Python."""
        specifiers = [r.specifier for r in self.requires if (r.name, r.python) == (name, ":")]
        return specifier_range(",".join(specifiers))


class Source(NamedTuple):
    """A source tree, and which of a release's wheels it is the one to build."""

    version: str
    repo: str
    #: Of `jax`, `jaxlib`, `cuda` and `rocm`.
    builds: List[str]
    bazel: str
    pythons: List[str]
    url: str = ""
    sha256: str = ""
    git: str = ""
    commit: str = ""

    @property
    def row(self) -> Dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value != ""}


class Trial(NamedTuple):
    name: str
    version: str
    #: Releases of JAX, with no post release or local version.
    passed: List[str]
    #: The error on each of the others that were tried.
    failed: Dict[str, str]

    def has_tried(self, jax: str) -> bool:
        return jax in self.passed or jax in self.failed

    def followed_by(self, later: "Trial") -> "Trial":
        """Where both have tried a JAX, the later result stands."""
        errors = {**dict.fromkeys(self.passed, ""), **self.failed}
        errors.update(dict.fromkeys(later.passed, ""), **later.failed)
        tried = sorted(errors, key=numbers)
        return self._replace(
            passed=[jax for jax in tried if not errors[jax]],
            failed={jax: errors[jax] for jax in tried if errors[jax]},
        )
