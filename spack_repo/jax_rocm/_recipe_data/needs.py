"""The arguments of a recipe's `depends_on()` lines."""

from typing import Iterable, List, NamedTuple, Optional, Sequence, Tuple

from .. import _tools, fit, versions
from .._distributions import extras_in
from ..directives import TOOLKITS
from ..fit._libraries import has_trial
from ..fit._needs import CAPS, LINKER_RELEASES, is_known_need
from ..naming import Project
from ..table import Release, Requirement, requirement_package
from ..variants import AMDGPU_TARGETS, CUDA_ARCHS
from . import builtin, conditions
from .catalog import Catalog
from .grouping import grouped

#: The pinned builtin has no recipe for a newer major.
NEWEST_BUILTIN_BAZEL = 7

PATCHELF = _tools.PATCHELF.spec

#: The releases that run ROCm's linker.
WITH_LINKER = f"@{LINKER_RELEASES}"


class Need(NamedTuple):
    spec: str
    when: Optional[str] = None


def _requirements(row: Release) -> List[Tuple[str, Requirement]]:
    """What a release requires, each with the variant that it is for, if it is for an extra."""
    pairs = [("", requirement) for requirement in row.requires]
    for extra, requirements in row.extras.items():
        pairs += [(f"+{extra}", requirement) for requirement in requirements]
    return pairs


def stated(catalog: Catalog, package: str) -> List[Need]:
    """A package, for the releases whose metadata requires it, and within the bounds stated."""
    is_jaxs_jaxlib = (catalog.project.kind, package) == ("jax", Project("jaxlib").package)
    jaxlibs = Catalog("jaxlib") if is_jaxs_jaxlib else None

    def constraint(row: Release, requirement: Requirement) -> str:
        # jax's own check takes in a jaxlib's post releases and not 0.9.0.1, so list them.
        if jaxlibs:
            accepted = [text for text in jaxlibs.known if fit.accepts_jaxlib(row, text)]
            if accepted:
                return jaxlibs.span(accepted)
        extras = "".join(f"+{extra}" for extra in extras_in(requirement.name))
        return f"@{versions.specifier_range(requirement.specifier)}{extras}"

    def facts(row: Release) -> List[Tuple[str, str, str]]:
        return [
            (constraint(row, requirement), extra, requirement.python)
            for extra, requirement in _requirements(row)
            if requirement_package(requirement.name) == package
        ]

    needs = []
    found = conditions.of_rows(catalog, catalog.requirement_rows(), facts)
    for (allowed, extra, pythons), condition in found:
        python = "" if pythons == ":" else f"^python@{pythons}"
        needs.append(Need(package + allowed, condition.when(extra, python)))
    return needs


def python_packages(catalog: Catalog) -> List[Need]:
    """Python and the Python packages that each release requires."""
    packages = {
        requirement_package(requirement.name)
        for row in catalog.rows
        for _, requirement in _requirements(row)
        if is_known_need(row, requirement)
    }
    needs = []
    for package in sorted(packages):
        if package.startswith("py"):
            needs += stated(catalog, package)
    for cap in CAPS:
        if catalog.project.kind in cap.kinds:
            allowed = versions.specifier_range(cap.specifier)
            needs.append(Need(f"{requirement_package(cap.name)}@{allowed}", f"@{cap.releases}"))
    return needs


def tried_libraries(catalog: Catalog) -> List[Need]:
    """For a library: those below it must be of the table, as they were in its trial."""
    found = conditions.of_wheels(
        catalog, lambda row: {need.name for need in row.requires if has_trial(need.name)}
    )
    return [
        Need(f"{requirement_package(name)} build_system=wheel", condition.when())
        for name, condition in sorted(found)
    ]


def libraries(catalog: Catalog) -> List[Need]:
    """The package of each library, for the wheels that link or open it."""
    others = {TOOLKITS.get(catalog.project.gpu), *builtin.UNUSABLE}
    found = conditions.of_wheels(catalog, fit.needed_packages)
    return [
        Need(package, condition.when()) for package, condition in found if package not in others
    ]


def same_jax_release(catalog: Catalog, other: Catalog, within: str = ":") -> List[Need]:
    """Another of JAX's packages, at any version of the release that this one is of."""
    theirs = grouped((versions.base(text), text) for text in other.known)
    mine = grouped((versions.base(v), v) for v in catalog.known if versions.within(v, within))
    return [
        Need(other.project.package + other.span(theirs[release]), catalog.span(texts))
        for release, texts in mine.items()
        if release in theirs
    ]


def pjrt(catalog: Catalog) -> List[Need]:
    """For a plugin: the pjrt that its metadata asks for, made in the same way as itself."""
    package = Project("pjrt", catalog.project.gpu).package
    asked = conditions.of_wheels(catalog, lambda row: [row.row.get("pjrt", row.version)])
    needs = [Need(f"{package}@={versions.to_spack(text)}", cond.when()) for text, cond in asked]
    for tree in catalog.trees:
        # With no wheel it holds for every build system, or a refusal would blame the wrong thing.
        when = f"@={tree.version}"
        if tree.version in catalog.rows_of:
            when += " build_system=bazel"
        needs.append(Need(f"{package}@={tree.version}", when))
    return needs + same_values(package, "build_system", ["wheel", "bazel"])


def same_values(package: str, variant: str, values: Iterable[str]) -> List[Need]:
    """A dependency with each value that this package has of a variant."""
    return [Need(f"{package} {variant}={value}", f"{variant}={value}") for value in values]


def same_amd_gpus(package: str) -> List[Need]:
    return same_values(package, "amdgpu_target", AMDGPU_TARGETS)


def same_nvidia_gpus(package: str) -> List[Need]:
    return same_values(package, "cuda_arch", CUDA_ARCHS)


def bazel_releases(catalog: Catalog) -> Sequence[Tuple[str, str]]:
    """Each .bazelversion, with the source builds that have it."""
    trees = grouped((tree.bazel, tree.version) for tree in catalog.trees)
    return [(bazel, f"{catalog.span(texts)} build_system=bazel") for bazel, texts in trees.items()]


def bazel(catalog: Catalog) -> List[Need]:
    """A tree's .bazelversion, or a later one of that major."""
    needs = []
    for oldest, when in bazel_releases(catalog):
        major = versions.numbers(oldest)[0]
        if major <= NEWEST_BUILTIN_BAZEL:
            needs.append(Need(f"bazel@{oldest}:{major}", when))
        else:  # Spack's audit rejects a range with no known version, so a conflict bounds it
            needs.append(Need("bazel", when))
    return needs
