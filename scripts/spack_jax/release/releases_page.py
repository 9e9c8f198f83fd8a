"""docs/reference/releases.md, which follows from the table."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.lists import unique
from spack_repo.jax_rocm.common.projects import Project
from spack_repo.jax_rocm.common.ranges import outside, python_list, range_text, within
from spack_repo.jax_rocm.rules.libraries import has_trial
from spack_repo.jax_rocm.rules.limit import Kind, Limit
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.rules.source_trees import tree_limits
from spack_repo.jax_rocm.rules.wheels import wheel_limits
from spack_repo.jax_rocm.table.entries import Release, Source
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.wheel_tags import ANY, PLATFORMS
from spack_repo.jax_rocm.toolkit.model import Toolkit

from .. import ROOT

PAGE = ROOT / "docs/reference/releases.md"

_INTRODUCTION = """\
# Releases

`spack-jax release add` writes this page from the release table. To see what fits one machine, run
`spack-jax versions`. A Python that ends in `t` is a free-threaded build. Each GPU wheel here is a
[plugin, which comes with its pjrt](../guides/admin.md#what-gets-installed).
"""

_ROCM_NOTE = """\
Linux x86_64 only. A wheel is offered from the ROCm that it was built on to the end of that major,
unless a library that it links rules a release out. `+older_rocm` also allows earlier releases that
have its libraries. These ranges are inferred from the wheels; the load check at install time has
the last word. A wheel marked ? does not say what it was built on, so it is given the range of the
next one that does.
"""

_SOURCE_NOTE = """\
None of these has been built in full. A tree marked † was only read about: its `build.py` was never
seen, so its options and its Bazel come from upstream's notes and from the releases beside it.
"""

_LIBRARY_NOTE = """\
Each release of a library has run [its trial](../guides/libraries.md#how-the-ranges-were-found) on
the CPU, and goes only with the JAX releases that it passed on. A JAX that is in neither column was
not tried. The error is that on the oldest JAX that it failed on.
"""

_CPU_NOTE = "Python and platforms are those of the jaxlib wheels of the same version.\n"

#: The trees whose own build.py has been run, as a range.
_SEEN_TREES = "0.4.31,0.4.34:0.11.0"


def _table(title: str, note: str, heads: str, rows: Iterable[Sequence[str]]) -> str:
    lines = [[heads], ["---"] * (heads.count("|") + 1), *rows]
    body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    return f"\n## {title}\n\n{note}\n{body}" if note else f"\n## {title}\n\n{body}"


def _newest_first(releases: list[Release]) -> list[Release]:
    return sorted(releases, key=lambda r: (versions.sort_key(r.version), r.project), reverse=True)


def offered_rocm(limits: list[Limit], major: int, older_rocm: bool) -> str:
    """`7.2 to 7.x`: the releases of a ROCm major that no limit covers."""
    minors = [f"{major}.{minor}" for minor in range(100)]
    sites = {m: Site("", "", Toolkit("rocm", m), older_rocm=older_rocm) for m in minors}
    fits = [m for m in minors if not any(limit.bound.covers(sites[m]) for limit in limits)]
    if not fits:
        return ""
    first, last = fits[0], f"{major}.x" if fits[-1] == minors[-1] else fits[-1]
    return first if first == last else f"{first} to {last}"


def _rocm_row(table: Table, plugin: Release) -> list[str]:
    pjrt = table.pjrt_of(plugin) or plugin
    limits = wheel_limits(table, plugin) + wheel_limits(table, pjrt)
    usual = offered_rocm(limits, plugin.project.major, older_rocm=False)
    return [
        plugin.version,
        f"`{plugin.name}`",
        usual if pjrt.built_on else f"{usual} ?",
        offered_rocm(limits, plugin.project.major, older_rocm=True),
        python_list(plugin.pythons("linux-x86_64")),
        " ".join(pjrt.targets),
    ]


def source_rocm_text(tree: Source) -> str:
    """Say which ROCm a tree's plugin builds on: `7.1 or newer`."""
    limits = tree_limits(tree, "rocm", platforms=[])
    oldest, _, newest = outside(limit.bound.toolkit for limit in limits).partition(":")
    if newest.isdigit():  # the end of a major
        oldest, newest = versions.series(oldest), f"{newest}.x"
    rocm = range_text(f"{oldest}:{newest}")
    if any(limit.kind is Kind.PINNED_XLA for limit in limits):
        rocm += ", with `xla=` only"
    return rocm


def _source_row(tree: Source) -> list[str]:
    version = tree.version if within(tree.version, _SEEN_TREES) else f"{tree.version} †"
    return [version, tree.repo, source_rocm_text(tree), tree.bazel, python_list(tree.pythons)]


def _platforms(release: Release) -> str:
    return ", ".join(platform for platform in PLATFORMS if release.pythons(platform))


def _pythons(release: Release) -> str:
    return python_list({python for python, _ in release.wheels if python != ANY})


def _runs(some: Collection[str], every: Sequence[str]) -> str:
    """`0.6.0 to 0.6.2, 0.7.2`."""
    runs = (list(run) for is_in, run in itertools.groupby(every, lambda v: v in some) if is_in)
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)


def _library_rows(table: Table) -> Iterator[list[str]]:
    jaxes = unique(versions.base(jax.version) for jax in table.select("jax"))
    for name, releases in table.libraries().items():
        for release in reversed(releases if has_trial(name) else []):
            trial, python = table.trial(release), range_text(release.range_of("python"))
            error = next(iter(trial.failed.values()), "").replace("|", "\\|").replace("`", "'")
            results = [_runs(trial.passed, jaxes), _runs(trial.failed, jaxes)]
            yield [name, release.version, python, *results, f"`{error}`" if error else ""]


def render(table: Table) -> str:
    cuda = [
        [r.version, f"`{r.name}`"]
        + [range_text(r.range_of(name)) for name in ("cuda", "cudnn", "nccl")]
        + [_pythons(r), _platforms(r)]
        for r in _newest_first(table.select("plugin", "cuda"))
    ]
    cpu = []
    for jax in _newest_first(table.select("jax")):
        jaxlib = table.get("jaxlib", jax.version)
        wheels = [_pythons(jaxlib), _platforms(jaxlib)] if jaxlib else ["no wheel", ""]
        cpu.append([jax.version, range_text(jax.range_of("jaxlib")), *wheels])
    trees = map(_source_row, reversed(table.trees(Project("plugin", "rocm"))))
    rocm = (_rocm_row(table, plugin) for plugin in _newest_first(table.select("plugin", "rocm")))
    rocm_heads = "Version | Wheel | ROCm | With `+older_rocm` | Python | GPUs"
    library_heads = "Library | Version | Python | Passes on JAX | Fails on JAX | Error"
    tree_heads = "Version | Tree | ROCm | Bazel | Python"
    cuda_heads = "Version | Wheel | CUDA | cuDNN | NCCL | Python | Platforms"
    tables = [
        _table("ROCm wheels", _ROCM_NOTE, rocm_heads, rocm),
        _table("Libraries", _LIBRARY_NOTE, library_heads, _library_rows(table)),
        _table("ROCm source builds", _SOURCE_NOTE, tree_heads, trees),
        _table("CUDA wheels", "", cuda_heads, cuda),
        _table("jax and jaxlib", _CPU_NOTE, "jax | Accepts jaxlib | Python | Platforms", cpu),
    ]
    return _INTRODUCTION + "".join(tables)
