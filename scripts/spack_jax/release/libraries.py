"""Adds the wheels of any distribution that is no part of JAX, such as Flax or tensorstore."""

from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from spack_repo.jax_rocm.common import JaxSetupError, progress
from spack_repo.jax_rocm.common.projects import normalize
from spack_repo.jax_rocm.install_wheels.requested import require_extras
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.model import Table

from . import grow, rows, wheel_metadata
from .origin import Origin

#: Why the table stops short of these libraries' newest releases.
_HELD_BACK = {"orbax-checkpoint": "from 0.12.12 it needs Google's cloud clients"}


def offers_of(
    origin: Origin, table: Table, wanted: Requirement, is_site: bool
) -> list[grow.Offer]:
    """Choose every wanted version from a site's folder, or the newest from an index."""
    usable = grow.Finder(origin, table, is_site).offers(normalize(wanted.name))
    offers = [o for o in usable if wanted.specifier.contains(o.version, prereleases=True)]
    if not offers:
        raise JaxSetupError(f"found no usable wheel of {wanted}", "check its name and version")
    return offers if is_site else [offers[0]]


def _extras(origin: Origin, offer: grow.Offer, names: Sequence[str]) -> dict[str, object]:
    metadata = origin.metadata(rows.reference(offer.entries))
    require_extras(str(offer), metadata, names)
    return {name: wheel_metadata.of_extra(metadata, name) for name in names}


def additions(origin: Origin, table: Table, wanted: Requirement, root: str = "") -> list[Release]:
    """Only the extras that are asked for are recorded, since Spack must have all that they need.

    `root` is a site's folder, or empty for an index.
    """
    extras = sorted(map(canonicalize_name, wanted.extras))
    releases = []
    for offer in offers_of(origin, table, wanted, is_site=bool(root)):
        known = table.get(offer.name, str(offer.version))
        if known and not set(extras) <= set(known.extras):
            raise JaxSetupError(
                f"{known} is in the table without some of those extras",
                "a new variant would change the hash of its installs, so the table is unchanged",
            )
        for release in grow.additions(origin, table, [offer], root):
            if extras and not known:
                row = dict(release.row)
                files = row.pop("files")  # they stay last, where a new one only adds a line
                row.update(extras=_extras(origin, offer, extras), files=files)
                release = Release(row)
            releases.append(release)
    return releases


def findings(origin: Origin, table: Table) -> Iterator[str]:
    """The libraries that have a newer release, or more files of the table's newest."""
    for name, (*_, known) in table.libraries().items():
        for offer in grow.Finder(origin, table).offers(known.name)[:1]:
            cure = f"run `spack-jax release add --library {name}=={offer.version}`"
            if offer.version > Version(known.version) and name in _HELD_BACK:
                progress(f"note: {offer} is left out, since {_HELD_BACK[name]}")
            elif offer.version > Version(known.version):
                yield f"newer: {offer}; {cure}"
            elif str(offer) == str(known) and (new := grow.lacking(table, offer)):
                yield f"missing: {len(new)} files of {offer}; {cure}"
