"""Turns the release table into a recipe's directives.

The solver pays for each directive, so releases that say the same thing share one.
"""

import collections
import itertools
from typing import Any, Callable, Dict, Iterable, List, NamedTuple, Optional, Tuple, TypeVar
from urllib.parse import quote, urlsplit

from spack_repo.builtin.build_systems.python import PythonPackage

from spack.package import Version, conflicts, depends_on, variant, ver, version

from . import components, fit, table, versions
from .naming import TITLES, Project
from .table import ANY, File, Release, Source

T = TypeVar("T")

#: The package whose version is the toolkit's.
TOOLKITS = {"rocm": "hip", "cuda": "cuda"}

#: The pinned builtin has no recipe for a newer major.
_NEWEST_BUILTIN_BAZEL = 7


class _OnTheIndex(PythonPackage):
    pypi = "jax/jax.tar.gz"


#: Where Spack itself fetches Python packages.
_INDEX_HOST = "{0.scheme}://{0.netloc}".format(urlsplit(_OnTheIndex.url))


def fetch_arguments(item: "File | Source") -> Dict[str, Any]:
    """What `version()` takes to fetch a file or a tree."""
    if isinstance(item, File):
        url = item.url(_INDEX_HOST)
        if url.startswith("file://"):
            url = "file://" + quote(url[len("file://") :])
        return {"url": url, "sha256": item.sha256, "expand": not item.name.endswith(".whl")}
    if item.url:
        return {"url": item.url, "sha256": item.sha256}
    return {"git": item.git, "commit": item.commit}


def _grouped(pairs: Iterable[Tuple[T, Any]]) -> Dict[T, List[Any]]:
    groups: Dict[T, List[Any]] = collections.OrderedDict()
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def _telling_apart(items: List[T]) -> List[List[T]]:
    """A few groups, such that for any two items some group has the first and not the second.

    Each item joins a different half of the groups. Seven groups do for 35 items.
    """
    for count in itertools.count(2):
        halves = list(itertools.combinations(range(count), count // 2))
        if len(halves) >= len(items):
            break
    groups = ([item for item, half in zip(items, halves) if n in half] for n in range(count))
    return [group for group in groups if group]


def pass_down(package: str, name: str, values: Iterable[str]) -> None:
    """Give a dependency each value that this package has of a variant."""
    for value in values:
        depends_on(f"{package} {name}={value}", when=f"{name}={value}", type=("build", "run"))


class _Condition(NamedTuple):
    """Some versions of a package, perhaps on some majors of its toolkit only."""

    versions: str
    toolkit: str

    def where(self, *more: str) -> str:
        return " ".join(filter(None, [self.versions, *more, self.toolkit]))


class Releases:
    """The table's rows for one package. Its methods are directives: call them in a class body."""

    def __init__(self, kind: str, gpu: str = "") -> None:
        self.project = Project(kind, gpu)
        self.table = table.load()
        self.rows = self.table.select(kind, gpu)
        self.trees = self.table.trees(self.project)
        self._rows_of = _grouped((row.version, row) for row in self.rows)
        known = {*self._rows_of, *(tree.version for tree in self.trees)}
        ordered = sorted((Version(versions.to_spack(v)), v) for v in known)
        self._spack_versions = [spack_version for spack_version, _ in ordered]
        #: Every version that has a file or a tree, in Spack's order.
        self.known = [text for _, text in ordered]

    def span(self, wanted: Iterable[str]) -> str:
        """`@0.5.0:0.6.2,=0.9.0`: these versions, and no other that the table has."""
        chosen, parts = set(wanted), []
        run: List[str] = []
        for text, spack_version in zip([*self.known, ""], [*self._spack_versions, None]):
            if text in chosen:
                run.append(versions.to_spack(text))
                continue
            # A range that ends at 0.9.0 takes in 0.9.0.1 as well.
            while len(run) > 1 and spack_version and spack_version.satisfies(ver(f":{run[-1]}")):
                parts.append(f"={run.pop()}")
            parts += [f"{run[0]}:{run[-1]}"] if len(run) > 1 else [f"={v}" for v in run]
            run = []
        return "@" + ",".join(parts)

    def row_for(self, spack_version: str, major: int = 0) -> Optional[Release]:
        rows = (row for row in self.rows if versions.to_spack(row.version) == spack_version)
        return next((row for row in rows if row.project.major == major), None)

    def tree_for(self, spack_version: str) -> Optional[Source]:
        return next((tree for tree in self.trees if tree.version == spack_version), None)

    def _facts(
        self, rows: Iterable[Tuple[str, Release]], facts: Callable[[Release], Iterable[T]]
    ) -> List[Tuple[T, _Condition]]:
        """Each fact, with the condition that it holds under.

        One version has a row for each GPU major. The condition names the major where they differ.
        """
        pairs = []
        for text, of_version in _grouped(rows).items():
            majors = _grouped((fact, r.project.major) for r in of_version for fact in facts(r))
            for fact, some in majors.items():
                partial = sorted(set(some)) if len(set(some)) < len(of_version) else []
                pairs.append(((fact, ",".join(map(str, partial))), text))
        toolkit = TOOLKITS.get(self.project.gpu)
        return [
            (fact, _Condition(self.span(texts), major and f"^{toolkit}@{major}"))
            for (fact, major), texts in _grouped(pairs).items()
        ]

    def _wheel_facts(self, facts: Callable[[Release], Iterable[T]]) -> List[Tuple[T, _Condition]]:
        found = self._facts(((row.version, row) for row in self.rows if row.wheels), facts)
        return [(fact, _Condition(f"{v} build_system=wheel", major)) for fact, (v, major) in found]

    def declare_versions(self) -> None:
        """Each version shows one of its files. A concrete spec then picks its own."""
        for text in reversed(self.known):
            rows, tree = self._rows_of.get(text), self.tree_for(text)
            shown = rows[-1].files[-1] if rows else tree
            assert shown
            version(versions.to_spack(text), **fetch_arguments(shown))
        # With these, a spec can pin 0.10.0+rocm10.0.0 just as the wheel spells it.
        labels = _grouped((text.partition("+")[2], text) for text in self.known if "+" in text)
        for label, texts in labels.items():
            description = "The local version label of a site's wheel"
            if label in ("rocm", "cuda", "nccl"):
                continue
            variant(label, default=True, when=self.span(texts), description=description)
            conflicts(f"~{label}", when=self.span(texts), msg=f"this version is +{label}")

    def _requirement_rows(self) -> List[Tuple[str, Release]]:
        """A version that has only a tree needs what the last one before it needs."""
        pairs: List[Tuple[str, Release]] = []
        rows: List[Release] = []
        for text in self.known:
            own = self._rows_of.get(text, [])
            pairs += [(text, row) for row in own or rows]
            rows = own if own and "+" not in text else rows
        return pairs

    def depends_on(self, package: str, **options: Any) -> None:
        """Depend on a package for the releases that need it, within the bounds that they state."""
        if package == TOOLKITS.get(self.project.gpu):
            self._depends_on_toolkit(package, **options)
            return

        def bounds(row: Release) -> List[Tuple[str, str]]:
            mine = (r for r in row.requires if table.requirement_package(r.name) == package)
            return sorted({(f"@{versions.specifier_range(r.specifier)}", r.python) for r in mine})

        def jaxlibs(row: Release) -> List[Tuple[str, str]]:
            accepted = [text for text in jaxlib.known if fit.accepts_jaxlib(row, text)]
            return [(jaxlib.span(accepted), ":")] if accepted else bounds(row)

        jaxlib = Releases("jaxlib") if package == Project("jaxlib").package else self
        stated = self._facts(self._requirement_rows(), bounds if jaxlib is self else jaxlibs)
        for (allowed, pythons), when in stated:
            python = "" if pythons == ":" else f"^python@{pythons}"
            depends_on(package + allowed, when=when.where(python), **options)
        for _, when in self._wheel_facts(lambda row: {package} & set(fit.needed_packages(row))):
            depends_on(package, when=when.where(), **options)

    def _depends_on_toolkit(self, package: str, **options: Any) -> None:
        """Its major picks the row, so the row's floor can only be a conflict."""
        depends_on(package, **options)
        floors = (
            ((row.project.major, row.range_of(package).partition(":")[0]), text)
            for text, row in self._requirement_rows()
        )
        for (major, floor), texts in _grouped(floors).items():
            if any(versions.numbers(floor)[1:]):
                message = f"this release needs {TITLES[self.project.gpu]} {floor} or newer"
                conflicts(
                    f"^{package}@{major}:{versions.before(floor)}",
                    when=self.span(texts),
                    msg=message,
                )

    def tie(
        self, other: "Releases", when: str, within: str = ":", having: Optional["Releases"] = None
    ) -> None:
        """Depend on the same JAX release of another package, and refuse those that it lacks.

        With `having`, only the releases that this third package has as well will do.
        """
        theirs = _grouped((versions.base(text), text) for text in other.known)
        offered = {versions.base(text) for text in (having or other).known} & set(theirs)
        mine = _grouped((versions.base(v), v) for v in self.known if versions.within(v, within))
        for base in sorted(set(theirs) & set(mine)):
            spec = other.project.package + other.span(theirs[base])
            depends_on(spec, when=f"{self.span(mine[base])} {when}", type=("build", "run"))
        lacking = [text for base in mine if base not in offered for text in mine[base]]
        if lacking:
            title = TITLES[(having or other).project.gpu]
            message = f"this release has no {title} plugin; docs/releases.md lists those that do"
            conflicts(self.span(lacking), when=when, msg=message)

    def depends_on_pjrt(self) -> None:
        """A plugin takes the pjrt that its metadata asks for, made in the same way as itself."""
        pjrt = Project("pjrt", self.project.gpu).package
        wanted = self._wheel_facts(lambda row: [row.row.get("pjrt", row.version)])
        pairs = [(text, when.where()) for text, when in wanted]
        for text in (tree.version for tree in self.trees):
            # With no wheel the tie always holds, or a refusal would blame the wrong thing.
            pairs.append((text, f"@={text}" + " build_system=bazel" * (text in self._rows_of)))
        for text, when in pairs:
            depends_on(f"{pjrt}@={versions.to_spack(text)}", when=when, type=("build", "run"))
        pass_down(pjrt, "build_system", ["wheel", "bazel"])

    def depends_on_bazel(self) -> None:
        """A tree's .bazelversion, or a later one of that major."""
        for bazel, texts in _grouped((tree.bazel, tree.version) for tree in self.trees).items():
            when = f"{self.span(texts)} build_system=bazel"
            major = versions.numbers(bazel)[0]
            if major <= _NEWEST_BUILTIN_BAZEL:
                depends_on(f"bazel@{bazel}:{major}", when=when, type="build")
                continue
            # Spack's audit rejects a range with no known version, and a conflict can say why.
            depends_on("bazel", when=when, type="build")
            message = (
                f"this release builds with Bazel {bazel} or a later {major}.x; if Spack has none, "
                "put one on PATH and run `spack external find bazel`"
            )
            conflicts(f"^bazel@:{versions.before(bazel)},{major + 1}:", when=when, msg=message)

    def _refuse_pythons(self, pythons: Iterable[str], when: str, message: str) -> None:
        free = {python[:-1] for python in pythons if python.endswith("t")}
        usual = {python for python in pythons if not python.endswith("t")}
        conflicts(f"^python@{versions.outside(usual | free)}", when=when, msg=message)
        for only, refused in ((usual - free, "+"), (free - usual, "~")):
            if only:
                series = ",".join(sorted(only))
                conflicts(f"^python@{series}{refused}freethreading", when=when, msg=message)

    def refuse_missing_wheels(self) -> None:
        """Refuse each version, GPU major, platform and Python that has no wheel."""
        with_wheels = [row for row in self.rows if row.wheels]
        lacking = set(self.known) - {row.version for row in with_wheels}
        if lacking:
            how = "python_pip" if self.project.kind == "jax" else "bazel"
            message = f"this release has no wheel; build it from source with build_system={how}"
            conflicts("build_system=wheel", when=self.span(lacking), msg=message)
        if self.project.gpu:
            self._refuse_majors(with_wheels)
        if all((ANY, ANY) in row.wheels for row in with_wheels):
            return
        for platform in (*table.PLATFORMS, "windows-aarch64"):
            self._refuse_gaps_on(platform)
        for other in ("target=ppc64le:", "target=ppc64:", "target=riscv64:", "platform=freebsd"):
            message = f"there is no wheel for {other.partition('=')[2].rstrip(':')}"
            conflicts(other, when="build_system=wheel", msg=message)

    def _refuse_gaps_on(self, platform: str) -> None:
        spec = "platform={} target={}:".format(*platform.split("-"))
        for pythons, when in self._wheel_facts(lambda row: [tuple(row.pythons(platform))]):
            if not pythons:
                conflicts(spec, when=when.where(), msg=f"this release has no wheel for {platform}")
            elif ANY not in pythons:
                message = (
                    f"this release's wheels for {platform} are for Python "
                    f"{versions.python_list(pythons)}; use one of those, or build_system=bazel"
                )
                self._refuse_pythons(pythons, when.where(spec), message)

    def _refuse_majors(self, rows: List[Release]) -> None:
        gpu = self.project.gpu
        majors = _grouped((row.version, row.project.major) for row in rows)
        for some, texts in _grouped((tuple(sorted(m)), v) for v, m in majors.items()).items():
            names = [str(major) for major in some]
            conflicts(
                f"^{TOOLKITS[gpu]}@{versions.outside(names)}",
                when=f"{self.span(texts)} build_system=wheel",
                msg=f"this release has wheels for {TITLES[gpu]} {' and '.join(names)} only",
            )

    def refuse_missing_trees(self) -> None:
        """Refuse a source build of each version, Python and toolkit that no tree suits."""
        lacking = set(self.known) - {tree.version for tree in self.trees}
        if lacking:
            message = "no source tree is recorded for this release; docs/releases.md lists them"
            conflicts("build_system=bazel", when=self.span(lacking), msg=message)
        for pythons, texts in _grouped((tuple(t.pythons), t.version) for t in self.trees).items():
            message = f"this release builds for Python {versions.python_list(pythons)} only"
            self._refuse_pythons(pythons, f"{self.span(texts)} build_system=bazel", message)
        gpu = self.project.gpu
        needs = ((x, t.version) for t in self.trees for x in fit.source_toolkit(gpu, t).items())
        for (allowed, reason), texts in _grouped(needs).items():
            low, _, high = allowed.partition(":")
            refused = f":{versions.before(low)}" if low else f"{versions.after(high)}:"
            conflicts(
                f"^{TOOLKITS[gpu]}@{refused}",
                when=f"{self.span(texts)} build_system=bazel",
                msg=f"this release's source tree {reason}",
            )

    def refuse_unfit_rocm(self) -> None:
        """Refuse the ROCm releases that a wheel does not suit."""
        for row in self.rows:
            for limit in fit.further_limits(self.table, row):
                when = (
                    f"{self.span([row.version])} build_system=wheel" + " ~older_rocm" * limit.soft
                )
                conflicts(f"^hip@{limit.rocm}", when=when, msg=limit.reason)

    def refuse_missing_gpus(self, gpus: List[str]) -> None:
        """Refuse each `amdgpu_target` that a wheel has no code for."""

        def reasons(row: Release) -> List[Tuple[str, str]]:
            pjrt = self.table.pjrt_of(row)
            # What the pjrt refuses, its plugin need not refuse again.
            left = (gpu for gpu in gpus if not pjrt or fit.runs_on(pjrt.targets or [gpu], gpu))
            found = ((gpu, fit.missing_target("this wheel", row.targets, gpu)) for gpu in left)
            return [(gpu, reason) for gpu, reason in found if reason]

        for (gpu, reason), when in self._wheel_facts(reasons):
            conflicts(f"amdgpu_target={gpu}", when=when.where(), msg=reason)

    def refuse_mixed_rocm(self, names: Iterable[str]) -> None:
        """Hold each of these direct dependencies to hip's release.

        Spack cannot say "the same version", but it can say "if hip is one of these, so is that".
        This covers each minor, to three past the newest that a wheel was built on, and patch
        numbers to 5. Installing checks the rest.
        """
        held = sorted(set(names) & set(components.ROCM) - {"hip"})
        newest = _grouped((r.project.major, fit.built_on(self.table, r)) for r in self.rows)
        minors = [
            f"{major}.{minor}"
            for major, built_on in sorted(newest.items())
            for minor in range(max(versions.numbers(each)[1] for each in built_on) + 4)
        ]
        groups = _telling_apart(minors)
        for patches in _telling_apart(list(range(6))):
            groups.append([f"{minor}.{patch}" for minor in minors for patch in patches])
        for group in groups:
            when, others = f"^hip@{','.join(group)}", versions.outside(group)
            for name in held:
                message = f"{name} must be of the same ROCm release as hip"
                conflicts(f"^{name}@{others}", when=when, msg=message)
