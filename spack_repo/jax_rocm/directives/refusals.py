"""The arguments of a recipe's `conflicts()` lines: the limits of `rules`, in Spack's syntax."""

from typing import Iterable, List, NamedTuple, Optional, Tuple

from ..common import ranges, versions
from ..common.lists import grouped, unique
from ..common.projects import TITLES, TOOLKIT_PACKAGES
from ..common.ranges import outside
from ..rules import toolkits
from ..rules.gpus import driver_limits
from ..rules.libraries import stated_fault, trial_fault
from ..rules.limit import Bound, Kind, Limit
from ..rules.source_trees import platform_limits, tree_limits
from ..rules.toolkits import major_limit, toolkit_limits
from ..rules.wheels import beyond_pjrt, wheel_limits
from ..table.entries import Release
from ..table.wheel_tags import PLATFORMS
from ..toolkit import components
from . import builtin, conditions, needs
from .catalog import Catalog
from .options import AMDGPU_TARGETS
from .release_groups import release_groups


class Refusal(NamedTuple):
    spec: str
    when: Optional[str]
    message: str


#: Every platform that Spack runs on, by its name in the table or in a message.
_PLATFORMS = {
    **{
        platform: "platform={} target={}:".format(*platform.split("-"))
        for platform in (*PLATFORMS, "windows-aarch64")
    },
    **{machine: f"target={machine}:" for machine in ("ppc64le", "ppc64", "riscv64")},
    "freebsd": "platform=freebsd",
}

#: The others reach Spack as dependencies, or are checked when the wheel is installed.
_CONFLICTING = (Kind.TOOLKIT, Kind.BUILT_ON, Kind.PLATFORM, Kind.PYTHON, Kind.GPU)


def _spec(bound: Bound, gpu: str) -> str:
    """The specs that a bound covers."""
    words = []
    if bound.unless_older_rocm:
        words.append("~older_rocm")
    if bound.platform:
        words.append(_PLATFORMS[bound.platform])
    if bound.gpu:
        words.append(f"amdgpu_target={bound.gpu}")
    if bound.toolkit:
        words.append(f"^{TOOLKIT_PACKAGES[gpu]}@{bound.toolkit}")
    if bound.python:
        words.append(f"^python@{bound.python}")
    if bound.free_threaded is not None and builtin.HAS_FREETHREADING:
        words.append("+freethreading" if bound.free_threaded else "~freethreading")
    return " ".join(words)


def _can_apply(limit: Limit) -> bool:
    return builtin.HAS_FREETHREADING or not limit.bound.free_threaded


def _refusal(limit: Limit, gpu: str, when: Optional[str] = None) -> Refusal:
    return Refusal(_spec(limit.bound, gpu), when, str(limit))


def _shared(catalog: Catalog, limit: Limit) -> Limit:
    """Reword a limit to hold for several releases. ROCm's ranges are few, and name the wheel."""
    if limit.bound.toolkit and catalog.project.gpu == "rocm":
        return limit
    if limit.kind is Kind.PYTHON:
        cure = "use one of those, or build_system=bazel" if catalog.trees else "use one of those"
        subject = f"this release's wheel for {limit.bound.platform}"
        return limit._replace(subject=subject, cure=cure)
    return limit._replace(subject="this release")


def _absent_wheels(catalog: Catalog) -> List[Refusal]:
    """The versions that have no wheel, and the toolkit's majors that a version has none for."""
    rows = grouped((row.version, row) for row in catalog.rows if row.wheels)
    refusals = []
    lacking = set(catalog.known) - set(rows)
    if lacking:
        how = "python_pip" if catalog.project.kind == "jax" else "bazel"
        message = f"this release has no wheel; build it from source with build_system={how}"
        refusals.append(Refusal("build_system=wheel", catalog.span(lacking), message))
    if catalog.project.gpu:
        limits = grouped((major_limit(some, "this release"), text) for text, some in rows.items())
        for limit, texts in limits.items():
            when = f"{catalog.span(texts)} build_system=wheel"
            refusals.append(_refusal(limit, catalog.project.gpu, when))
    return refusals


def _unfit_wheels(catalog: Catalog) -> List[Refusal]:
    def limits(row: Release) -> List[Limit]:
        found = wheel_limits(catalog.table, row, _PLATFORMS, AMDGPU_TARGETS)
        own = beyond_pjrt(catalog.table, row, (x for x in found if x.kind in _CONFLICTING))
        return [_shared(catalog, limit) for limit in own if _can_apply(limit)]

    return [
        _refusal(limit, catalog.project.gpu, condition.when())
        for limit, condition in conditions.of_wheels(catalog, limits)
    ]


def _on_spacks_rocm(catalog: Catalog) -> List[Refusal]:
    """Refuse the wheels that need a library which only AMD's own builds of ROCm have."""
    message = (
        "this wheel links TheRock's librocm_sysdeps, which a ROCm that Spack builds lacks; "
        "use an older JAX, or AMD's own ROCm as an external"
    )
    found = conditions.of_wheels(catalog, lambda row: filter(components.is_sysdep, row.links))
    # A spec cannot say "no external", but an external has no dependencies unless it lists them.
    built = "^hip %[deptypes=link] hsa-rocr-dev"
    whens = unique(condition.when() for _, condition in found) if builtin.BUILDS_THEROCK else []
    return [Refusal(built, when, message) for when in whens]


def of_wheels(catalog: Catalog) -> List[Refusal]:
    """Each version, toolkit, platform, Python and GPU that no published wheel suits."""
    refusals = _absent_wheels(catalog) + _unfit_wheels(catalog) + _without_label(catalog)
    return refusals + _beyond_builtin(catalog) + _on_spacks_rocm(catalog)


def of_trials(catalog: Catalog) -> List[Refusal]:
    """Each JAX that a library's metadata allows, and that it has not passed its trial on."""
    jaxes, refusals = Catalog("jax"), []
    for row in catalog.rows:
        allowed = (text for text in jaxes.known if not stated_fault(row, text))
        faults = grouped((trial_fault(catalog.table, row, text), text) for text in allowed)
        for fault, texts in faults.items():
            if fault:
                message = (
                    f"{row} {fault}; `spack-jax versions` lists what goes with each JAX, "
                    "and `spack-jax release try` tries a new one"
                )
                spec = f"^{jaxes.project.package}{jaxes.span(texts)}"
                when = f"{catalog.span([row.version])} build_system=wheel"
                refusals.append(Refusal(spec, when, message))
    return refusals


def _of_trees(catalog: Catalog) -> List[Tuple[Limit, str]]:
    gpu = catalog.project.gpu
    pairs = [
        (limit, t.version) for t in catalog.trees for limit in tree_limits(t, gpu, _PLATFORMS)
    ]
    if gpu == "cuda":  # what a wheel's metadata asks of CUDA, its source asks too
        for text, row in catalog.requirement_rows():
            pairs += [
                (_shared(catalog, each), text) for each in toolkit_limits(catalog.table, row)
            ]
    return [
        (limit, f"{catalog.span(texts)} build_system=bazel")
        for limit, texts in grouped(pairs).items()
        if _can_apply(limit)
    ]


def _unfit_trees(catalog: Catalog) -> List[Refusal]:
    refusals = [
        _refusal(limit, catalog.project.gpu, when)
        for limit, when in _of_trees(catalog)
        if limit.kind is not Kind.PINNED_XLA
    ]
    lacking = set(catalog.known) - {tree.version for tree in catalog.trees}
    if lacking:
        message = (
            "no source tree is recorded for this release; docs/reference/releases.md lists them"
        )
        refusals.append(Refusal("build_system=bazel", catalog.span(lacking), message))
    return refusals


def pinned_xla(catalog: Catalog) -> List[Refusal]:
    """The releases that build only with another XLA than their own."""
    return [
        Refusal("xla=pinned", when, str(limit))
        for limit, when in _of_trees(catalog)
        if limit.kind is Kind.PINNED_XLA
    ]


def _other_bazels(catalog: Catalog) -> List[Refusal]:
    """The bounds on a Bazel that builtin has no recipe for."""
    refusals = []
    for allowed, when in needs.bazel_ranges(catalog):
        if not needs.is_in_builtin(allowed):
            oldest, major = allowed.split(":")
            message = (
                f"this release builds with Bazel {oldest} or a later {major}.x; if Spack has "
                "none, put one on PATH and run `spack external find bazel`"
            )
            refusals.append(Refusal(f"^bazel@{outside([allowed])}", when, message))
    return refusals


def of_source_builds(catalog: Catalog) -> List[Refusal]:
    """Each version, toolkit, platform, Python and Bazel that no source tree suits."""
    return _unfit_trees(catalog) + _other_bazels(catalog)


def other_platforms(gpu: str) -> List[Refusal]:
    """The platforms that have no plugin for a vendor's GPUs, built or published."""
    return [_refusal(limit, gpu) for limit in platform_limits(gpu, _PLATFORMS)]


def old_drivers() -> List[Refusal]:
    """Each GPU with the ROCm releases from before it."""
    return [_refusal(limit, "rocm") for limit in driver_limits()]


def without_plugin(catalog: Catalog, plugins: Catalog, within: str = ":") -> List[Refusal]:
    """The releases that lack such a plugin, or the jaxlib that it goes with."""
    offered = set(map(versions.base, plugins.known))
    offered &= set(map(versions.base, Catalog("jaxlib").known))
    lacking = [
        text
        for text in catalog.known
        if ranges.within(text, within) and versions.base(text) not in offered
    ]
    title = TITLES[plugins.project.gpu]
    message = f"this release has no {title} plugin; docs/reference/releases.md lists those that do"
    return [Refusal(catalog.span(lacking), None, message)] if lacking else []


def _beyond_builtin(catalog: Catalog) -> List[Refusal]:
    """Hold the bounds that builtin may have no version for."""
    refusals = []
    for package in builtin.NEWEST_IN_2025_11:
        name, cure = package, "register it as an external"
        if package.startswith("py-"):
            name = package[len("py-") :]
            cure = "install it with pip and register it with `spack-jax externals --python`"
        for spec, when in needs.beyond_builtin(catalog, package):
            allowed = spec.partition("@")[2]
            fault = f"this release needs {name} {ranges.range_text(allowed)}"
            message = f"{fault}; if Spack has none, {cure}"
            refusals.append(Refusal(f"^{package}@{outside([allowed])}", when, message))
    return refusals


def _without_label(catalog: Catalog) -> List[Refusal]:
    """A site's version cannot shed its label."""
    return [
        Refusal(f"~{name}", when, f"this version is +{name}") for name, when in catalog.labels()
    ]


def mixed_rocm(catalog: Catalog, packages: Iterable[str] = components.ROCM) -> List[Refusal]:
    """Holds each of these direct dependencies to hip's release.

    It covers each minor, to three past the newest that a wheel was built on.
    """
    built_on = (versions.numbers(toolkits.built_on(catalog.table, row)) for row in catalog.rows)
    minors = [
        f"{major}.{minor}"
        for major, seen in sorted(grouped((major, minor) for major, minor in built_on).items())
        for minor in range(max(seen) + 4)
    ]
    return [
        Refusal(
            f"^{package}@{outside(group)}",
            f"^hip@{','.join(group)}",
            f"{package} must be of the same ROCm release as hip",
        )
        for group in release_groups(minors)
        for package in sorted(set(packages) & set(components.ROCM) - {"hip"})
    ]
