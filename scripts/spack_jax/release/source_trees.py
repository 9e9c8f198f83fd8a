"""The source trees of new releases. No index lists them, but jax's wheel names its commit."""

from __future__ import annotations

import re
from collections.abc import Iterable

from spack_repo.jax_rocm.common import progress, versions
from spack_repo.jax_rocm.table.entries import Source
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.table.wheel_tags import is_one_python, wheel_slot

from .grow import Offer
from .origin import Origin
from .requirements import version_module

_REPO = "jax-ml/jax"


def _commit(origin: Origin, jax: Offer) -> str | None:
    entry = next((entry for entry in jax.entries if wheel_slot(entry.filename)), None)
    if not entry:
        return None
    with origin.fetch(entry) as path:
        match = re.search(r"""(?m)^_git_hash\b.*= *["']([0-9a-f]{40})["']""", version_module(path))
    return match[1] if match else None


def _pythons(jaxlib: Offer) -> list[str]:
    """Upstream builds jaxlib for each Python that the tree has a lock file for."""
    slots = filter(None, (wheel_slot(entry.filename) for entry in jaxlib.entries))
    pythons = {python for python, _ in slots if is_one_python(python)}
    return sorted(pythons, key=lambda python: (python.endswith("t"), versions.numbers(python)))


def additions(
    origin: Origin, table: Table, offers: Iterable[Offer], bazel: str | None = None
) -> list[Source]:
    """A tree for each release on offer that has none. It takes the Bazel of the tree before it."""
    offered = {(offer.name, str(offer.version)): offer for offer in offers}
    recorded = {tree.version for tree in table.sources}
    lacking = {v for name, v in offered if name == "jax" and v == versions.base(v)} - recorded
    # Older trees are built in another way, and their wheels name no commit.
    models = [tree for tree in table.sources if "jax" in tree.builds]
    added = []
    for version in sorted(lacking, key=versions.numbers):
        earlier = [t for t in models if versions.numbers(t.version) < versions.numbers(version)]
        jaxlib = offered.get(("jaxlib", version))
        if not earlier or not jaxlib:
            continue
        commit = _commit(origin, offered["jax", version])
        if not commit:
            progress(f"skipped the tree of {version}: jax's wheel names no commit; use add-source")
            continue
        tree = Source(
            version=version,
            repo=_REPO,
            builds=["jax", "jaxlib", "cuda", "rocm"],
            bazel=bazel or max(earlier, key=lambda t: versions.numbers(t.version)).bazel,
            pythons=_pythons(jaxlib),
            git=f"https://github.com/{_REPO}.git",
            commit=commit,
        )
        added.append(tree)
    return added
