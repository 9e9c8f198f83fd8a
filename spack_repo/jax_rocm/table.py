"""The release table: which wheels and source trees exist. docs/maintaining.md has the format."""

import functools
import json
import os
import pathlib
import re
from typing import Any, Dict, Iterable, List, NamedTuple, Optional, Tuple

from . import versions
from .errors import JaxSetupError
from .files import as_given
from .naming import Project, misnaming, normalize, parse_name, pjrt_name
from .table_format import FORMAT, MAX_BYTES, Invalid, validate

BUILTIN = os.path.join(os.path.dirname(os.path.realpath(__file__)), "releases.json")
SITE_VARIABLE = "SPACK_JAX_RELEASES"
HOST_VARIABLE = "SPACK_JAX_WHEEL_URL"

#: A file's Python or platform, where it has no bearing.
ANY = "any"

_PLATFORMS = {
    r"(many)?linux\w*_x86_64": "linux-x86_64",
    r"(many)?linux\w*_aarch64": "linux-aarch64",
    r"macosx\w*_x86_64": "darwin-x86_64",
    r"macosx\w*_arm64": "darwin-aarch64",
    "win_amd64": "windows-x86_64",
    "any": ANY,
}
PLATFORMS = tuple(platform for platform in _PLATFORMS.values() if platform != ANY)


def wheel_slot(filename: str) -> Optional[Tuple[str, str]]:
    """The Python (`3.12`, `3.14t`) and the platform of a wheel, if the table can hold them."""
    match = re.fullmatch(r".+-(?:[\w.]*py3-none|cp3\d+-cp3(\d+t?))-(\w+)[\w.]*\.whl", filename)
    for pattern, platform in _PLATFORMS.items():
        if match and re.fullmatch(pattern, match.group(2)):
            return f"3.{match.group(1)}" if match.group(1) else ANY, platform
    return None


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
        return root and f"{root.rstrip('/')}/{self.path}"


class Requirement(NamedTuple):
    name: str
    specifier: str
    #: The range of Python versions that it applies to.
    python: str = ":"


def requirement_package(name: str) -> str:
    """The Spack package that meets a requirement."""
    return name if name in ("python", "cuda", "cudnn", "nccl") else f"py-{name}"


class Release:
    """One version of one wheel project."""

    def __init__(self, row: Dict[str, Any], root: str = "") -> None:
        self.row = row
        self.name: str = row["name"]
        self.version: str = row["version"]
        project = parse_name(self.name)
        assert project
        self.project = project
        self.requires = [Requirement(*item) for item in row.get("requires", ())]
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

    def wheel(self, python: str, platform: str) -> Optional[File]:
        slots = (python, platform), (ANY, platform), (ANY, ANY)
        return next((self.wheels[slot] for slot in slots if slot in self.wheels), None)

    def pythons(self, platform: str) -> List[str]:
        """The Pythons that have a wheel on a platform, oldest first."""
        found = [python for python, where in self.wheels if where in (platform, ANY)]
        return sorted(found, key=lambda python: (versions.numbers(python), python))

    def range_of(self, name: str) -> str:
        """The versions of a dependency that this release accepts under every Python."""
        specifiers = [r.specifier for r in self.requires if (r.name, r.python) == (name, ":")]
        return versions.specifier_range(",".join(specifiers))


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


class Table:
    def __init__(self, releases: Iterable[Release] = (), sources: Iterable[Source] = ()) -> None:
        self.releases = sorted(releases, key=lambda r: (r.name, versions.sort_key(r.version)))
        self.sources = sorted(sources, key=lambda s: (versions.sort_key(s.version), s.repo))
        self._by_key = {(r.name, r.version): r for r in self.releases}

    def get(self, name: str, version: str) -> Optional[Release]:
        return self._by_key.get((name, version))

    def select(self, kind: str, gpu: str = "") -> List[Release]:
        """The releases of one Spack package, of every GPU major."""
        return [r for r in self.releases if r.project[:2] == (kind, gpu)]

    def trees(self, project: Project) -> List[Source]:
        """The source trees of one Spack package."""
        return [s for s in self.sources if (project.gpu or project.kind) in s.builds]

    def pjrt_of(self, plugin: Release) -> Optional[Release]:
        return self.get(pjrt_name(plugin.name), plugin.row.get("pjrt", ""))


def _broken(path: str, place: str, cause: str) -> JaxSetupError:
    return JaxSetupError(
        f"the release table {path} is broken at {place}: {cause}",
        "mend it, or write it anew with `spack-jax release add`",
    )


def _parse(path: str) -> Any:
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise JaxSetupError(
            f"cannot read the release table {path}: {error.strerror}",
            f"correct {SITE_VARIABLE}, or write it with `spack-jax release add --wheelhouse`",
        ) from None
    if len(data) > MAX_BYTES:
        raise _broken(path, "its end", f"it is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise _broken(path, f"line {error.lineno}, column {error.colno}", error.msg) from None
    except (ValueError, RecursionError):
        raise _broken(path, "its start", "it is not JSON in UTF-8") from None


def _check_row(row: Dict[str, Any], place: str) -> None:
    """What the format's types cannot say: the row agrees with its files' names."""
    if not parse_name(row["name"]) or misnaming(row["name"]):
        raise Invalid(f"{place}.name", f"{row['name']!r} is not the name of a JAX wheel")
    slots = set()
    for index, file in enumerate(row["files"]):
        name = file["path"].rpartition("/")[2]
        stem = re.sub(r"\.tar\.gz$", "-", name).split("-")
        slot = "sdist" if name.endswith(".tar.gz") else wheel_slot(name)
        if not slot or [normalize(stem[0]), *stem[1:2]] != [row["name"], row["version"]]:
            raise Invalid(f"{place}.files[{index}]", f"{name} is not a wheel of this release")
        if slot in slots:
            raise Invalid(f"{place}.files[{index}]", f"{name} repeats a Python and platform")
        slots.add(slot)


def read(path: str) -> Table:
    """One table file, checked."""
    data = _parse(path)
    releases: Dict[Tuple[str, str], Release] = {}
    try:
        validate(data)
        for index, row in enumerate(data["releases"]):
            _check_row(row, f"releases[{index}]")
            root = row.get("root", "")
            if root and "://" not in root:
                folder = os.path.join(os.path.dirname(os.path.realpath(path)), root)
                root = "file://" + pathlib.Path(os.path.normpath(folder)).as_posix()
            release = Release(row, root)
            if releases.setdefault((release.name, release.version), release) is not release:
                raise Invalid(f"releases[{index}]", f"{release} is listed twice")
    except Invalid as error:
        raise _broken(path, *error.args) from None
    return Table(releases.values(), (Source(**row) for row in data.get("sources", ())))


def _left_over(earlier: List[Source], later: List[Source]) -> List[Source]:
    """The earlier trees, for those of their wheels that no later tree builds."""
    taken = {(tree.version, wheel) for tree in later for wheel in tree.builds}
    left = (
        tree._replace(builds=[w for w in tree.builds if (tree.version, w) not in taken])
        for tree in earlier
    )
    return [tree for tree in left if tree.builds]


def merge(tables: Dict[str, Table]) -> Table:
    """Tables by their paths, as one. A later one may repeat an earlier one's wheels, not amend
    them. Its source trees stand, since a site may have recorded one before the repository did.
    """
    releases: Dict[Tuple[str, str], Release] = {}
    sources: List[Source] = []
    for path, table in tables.items():
        for release in table.releases:
            known = releases.setdefault((release.name, release.version), release)
            # Upstream may publish a site's file later. Other bytes would change locked specs.
            if not {f.sha256 for f in release.files} <= {f.sha256 for f in known.files}:
                raise JaxSetupError(
                    f"the release table {path} has other files for {release} than an earlier one",
                    "give the site's build a local version, such as "
                    f"{versions.base(release.version)}+site1",
                )
        sources = _left_over(sources, table.sources) + table.sources
    return Table(releases.values(), sources)


@functools.lru_cache(maxsize=None)
def _merged(paths: Tuple[str, ...]) -> Table:
    return merge({path: read(path) for path in paths})


def site_paths() -> List[str]:
    return list(map(as_given, filter(None, os.environ.get(SITE_VARIABLE, "").split(os.pathsep))))


def load() -> Table:
    """The repository's table, with the site's own after it."""
    return _merged((BUILTIN, *site_paths()))


def dumps(table: Table) -> str:
    """The table as JSON, laid out so that a new file or release only adds lines."""

    def block(items: Iterable[str], indent: str, brackets: str) -> str:
        body = ",\n".join(f"{indent} {item}" for item in items)
        return f"{brackets[0]}\n{body}\n{indent}{brackets[1]}" if body else brackets

    def field(key: str, value: Any) -> str:
        text = block(map(json.dumps, value), "   ", "[]") if key == "files" else json.dumps(value)
        return f'"{key}": {text}'

    rows = (block((field(*item) for item in r.row.items()), "  ", "{}") for r in table.releases)
    trees = (json.dumps(source.row) for source in table.sources)
    fields = [
        f'"format": {FORMAT}',
        f'"releases": {block(rows, " ", "[]")}',
        f'"sources": {block(trees, " ", "[]")}',
    ]
    return block(fields, "", "{}") + "\n"
