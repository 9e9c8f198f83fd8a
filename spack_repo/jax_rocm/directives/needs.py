"""The arguments of a recipe's `depends_on()` and `requires()` lines."""

from typing import Iterable, List, NamedTuple, Optional, Sequence, Tuple

from ..common import required_tools, versions
from ..common.lists import grouped
from ..common.ranges import specifier_range, within
from ..common.requirements import extras_in
from ..rules.libraries import has_trial
from ..rules.needs import CAPS, accepts_jaxlib, is_known_need, needed_packages
from ..table.entries import Release, Requirement, requirement_package
from . import builtin, conditions
from .catalog import Catalog
from .options import AMDGPU_TARGETS, CUDA_ARCHS

PATCHELF = required_tools.PATCHELF.spec


class Need(NamedTuple):
    spec: str
    when: Optional[str] = None


class Tie(NamedTuple):
    """What a recipe `requires()` of one of its dependencies.

    There is one for each release or GPU. As `depends_on()` lines they would fill `spack info`.
    Give a GPU's tie one condition only: if another of the same spec is off, Spack sets neither.
    """

    spec: str
    when: str
    message: str


def _requirements(row: Release) -> List[Tuple[str, Requirement]]:
    """What a release requires, each with the variant that it is for, if it is for an extra."""
    pairs = [("", requirement) for requirement in row.requires]
    for extra, requirements in row.extras.items():
        pairs += [(f"+{extra}", requirement) for requirement in requirements]
    return pairs


def stated(catalog: Catalog, package: str) -> List[Need]:
    """A package, for the releases whose metadata requires it, and within the bounds stated."""

    def constraint(requirement: Requirement) -> str:
        extras = "".join(f"+{extra}" for extra in extras_in(requirement.name))
        return f"@{specifier_range(requirement.specifier)}{extras}"

    def facts(row: Release) -> List[Tuple[str, str, str]]:
        return [
            (constraint(requirement), extra, requirement.python)
            for extra, requirement in _requirements(row)
            if requirement_package(requirement.name) == package
        ]

    needs = []
    found = conditions.of_rows(catalog, catalog.requirement_rows(), facts)
    for (allowed, extra, pythons), condition in found:
        python = "" if pythons == ":" else f"^python@{pythons}"
        needs.append(Need(package + allowed, condition.when(extra, python)))
    return needs


def beyond_builtin(catalog: Catalog, package: str) -> List[Need]:
    """List the bounds that an older builtin has no version for.

    Spack's audit rejects such a range, so a conflict holds each of these.
    """
    newest = builtin.NEWEST_IN_2025_11.get(package)
    if not newest:
        return []
    floors = {need: need.spec.partition("@")[2].split(":")[0] for need in stated(catalog, package)}
    return [n for n, floor in floors.items() if versions.numbers(floor) > versions.numbers(newest)]


def bounded(catalog: Catalog, package: str) -> List[Need]:
    """As `stated`, but without the bounds that conflicts hold."""
    too_new = beyond_builtin(catalog, package)
    return [Need(package, n.when) if n in too_new else n for n in stated(catalog, package)]


def python_packages(catalog: Catalog) -> List[Need]:
    """List Python and the packages that each release requires, but for jax's jaxlib."""
    packages = {
        requirement_package(requirement.name)
        for row in catalog.rows
        for _, requirement in _requirements(row)
        if is_known_need(row, requirement)
    }
    needs = []
    for package in sorted(packages):
        if package.startswith("py") and (catalog.project.kind, package) != ("jax", "py-jaxlib"):
            needs += bounded(catalog, package)
    for cap in CAPS:
        if catalog.project.kind in cap.kinds:
            allowed = specifier_range(cap.specifier)
            needs.append(Need(f"{requirement_package(cap.name)}@{allowed}", f"@{cap.releases}"))
    return needs


def tried_libraries(catalog: Catalog) -> List[Need]:
    """Keep the libraries below a library to the table's wheels, as they were in its trial."""
    found = conditions.of_wheels(
        catalog, lambda row: {need.name for need in row.requires if has_trial(need.name)}
    )
    return [
        Need(f"{requirement_package(name)} build_system=wheel", condition.when())
        for name, condition in sorted(found)
    ]


def wheels_using(catalog: Catalog, package: str) -> List[str]:
    """List the conditions of the wheels that link or open one of a package's libraries."""
    if package in builtin.UNUSABLE:
        return []
    found = conditions.of_wheels(catalog, lambda row: {package} & set(needed_packages(row)))
    return [condition.when() for _, condition in found]


def accepted_jaxlib(jaxes: Catalog) -> List[Tie]:
    """Tie each jax to the jaxlibs that it imports with.

    They are listed, since jax's own check takes in a jaxlib's post releases and not 0.9.0.1.
    """
    jaxlibs = Catalog("jaxlib")

    def allowed(row: Release) -> List[str]:
        accepted = [text for text in jaxlibs.known if accepts_jaxlib(row, text)]
        return [jaxlibs.span(accepted) if accepted else f"@{row.range_of('jaxlib')}"]

    return [
        Tie(f"^py-jaxlib{span}", condition.when(), f"this jax imports only with py-jaxlib{span}")
        for span, condition in conditions.of_rows(jaxes, jaxes.requirement_rows(), allowed)
    ]


def same_jax_release(catalog: Catalog, other: Catalog, releases: str = ":") -> List[Tie]:
    """Tie each version to another of JAX's packages, at any version of the same release."""
    package = other.project.package
    theirs = grouped((versions.base(text), text) for text in other.known)
    mine = grouped((versions.base(v), v) for v in catalog.known if within(v, releases))
    return [
        Tie(
            f"^{package}{other.span(theirs[release])}",
            catalog.span(texts),
            f"{package} must be of the same JAX release, {release}",
        )
        for release, texts in mine.items()
        if release in theirs
    ]


def pjrt(catalog: Catalog) -> List[Need]:
    """Tie each wheel to the pjrt that it asks for, and each tree to those of its release."""
    pjrts = Catalog("pjrt", catalog.project.gpu)
    package = pjrts.project.package
    by_release = grouped((versions.base(text), text) for text in pjrts.known)
    asked = conditions.of_wheels(catalog, lambda row: [row.row.get("pjrt", row.version)])
    needs = [Need(f"{package}@={versions.to_spack(text)}", cond.when()) for text, cond in asked]
    for tree in catalog.trees:
        # With no wheel it holds for every build system, or a refusal would blame the wrong thing.
        when = f"@={tree.version}"
        if tree.version in catalog.rows_of:
            when += " build_system=bazel"
        needs.append(Need(package + pjrts.span(by_release[versions.base(tree.version)]), when))
    return needs


def _same_values(package: str, variant: str, values: Iterable[str]) -> List[Tie]:
    settings = (f"{variant}={value}" for value in values)
    return [
        Tie(f"^{package} {each}", each, f"{package} must have {each} too") for each in settings
    ]


def same_amd_gpus(package: str) -> List[Tie]:
    return _same_values(package, "amdgpu_target", AMDGPU_TARGETS)


def same_nvidia_gpus(package: str) -> List[Tie]:
    return _same_values(package, "cuda_arch", CUDA_ARCHS)


def bazel_ranges(catalog: Catalog) -> Sequence[Tuple[str, str]]:
    """List each .bazelversion with the later ones of its major, and the builds that have it."""
    trees = grouped((tree.bazel, tree.version) for tree in catalog.trees)
    return [
        (f"{oldest}:{versions.numbers(oldest)[0]}", f"{catalog.span(texts)} build_system=bazel")
        for oldest, texts in trees.items()
    ]


def is_in_builtin(bazels: str) -> bool:
    """Spack's audit rejects a range with no known version, so a conflict bounds such a one."""
    return any(within(known, bazels) for known in builtin.BAZELS)


def bazel(catalog: Catalog) -> List[Need]:
    return [
        Need(f"bazel@{allowed}" if is_in_builtin(allowed) else "bazel", when)
        for allowed, when in bazel_ranges(catalog)
    ]
