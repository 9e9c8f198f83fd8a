"""Decides which packages a venv keeps when it gets a JAX, and which must move."""

import json
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..common import JaxSetupError
from ..common.installed import Distribution
from ..common.lists import unique
from ..common.projects import parse_name

Packages = Mapping[str, Distribution]


class Unmet(NamedTuple):
    #: The package that requires it. Empty for one of the site's bounds.
    by: str
    name: str
    requirement: str


class Offer(NamedTuple):
    """What the site has for a venv."""

    #: JAX's wheels and the libraries that were asked for.
    ours: Packages
    #: What those need. The venv's own releases of these stay unless a bound moves them.
    needed: Packages
    #: Requirements that no metadata states. Each holds if its package is installed.
    bounds: Sequence[str]


class Breaks(JaxSetupError):
    def __init__(self, title: str, packages: Packages, unmet: Sequence[Unmet]) -> None:
        self.unmet, causes = unmet, []
        for by, name, requirement in unmet:
            has = packages.get(name, f"no {name}")
            cause = f"{packages[by]} needs" if by else f"{title} works with"
            causes.append(f"{cause} {requirement}, and the venv would have {has}")
        names = unique(by or name for by, name, _ in unmet)
        cure = "upgrade or uninstall that with pip, or use another folder; nothing was changed"
        super().__init__(f"{title} would break your {', '.join(names)}", *causes, cure)


def is_users_own(distribution: Distribution) -> bool:
    """Tell whether it came from a checkout or a file that the user named, and not Spack."""
    path = distribution.dist_info / "direct_url.json"
    return path.exists() and not path.is_symlink()


def unmet_in(packages: Packages, bounds: Sequence[str], python: Path) -> list[Unmet]:
    """`python` is of the venv's series, and has pip."""
    done = subprocess.run(
        [python, "-I", "-B", Path(__file__).with_name("unmet.py")],
        input=json.dumps([{name: str(each.dist_info) for name, each in packages.items()}, bounds]),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise JaxSetupError(f"the pip of {python} does not run", done.stderr, "install it again")
    found = (Unmet(*each) for each in json.loads(done.stdout))
    return [each for each in found if each.by or each.name in packages]


def merged(
    present: Packages, offer: Offer, leaving: Collection[str], bounds: Sequence[str], python: Path
) -> Packages:
    """Return all that a venv shall have, or refuse if that breaks what works now.

    Those of its packages that are `leaving` stay only if another one needs them. `bounds` are
    those of the JAX that it has now.
    """
    spare = {name: each for name, each in present.items() if not parse_name(name)}
    own = {name: each for name, each in spare.items() if is_users_own(each)}
    staying = {name: each for name, each in spare.items() if name not in leaving}
    packages = {**offer.needed, **staying, **offer.ours, **own}
    unmet = unmet_in(packages, offer.bounds, python) if spare else []
    broken = {(by, name) for by, name, _ in unmet_in(present, bounds, python)} if unmet else ()

    def can_move(name: str) -> bool:
        return name in offer.needed and name not in own and packages[name] is staying.get(name)

    while True:
        moves = {}
        for by, name, _ in unmet:
            if name in spare and name not in packages:
                moves[name] = spare[name]
            elif can_move(name) and (not by or packages[by] is not staying.get(by)):
                moves[name] = offer.needed[name]
            elif can_move(by) and (by, name) not in broken:
                moves[by] = offer.needed[by]
        if not moves:
            break
        packages.update(moves)
        unmet = unmet_in(packages, offer.bounds, python)
    # The offer's own packages are at fault only where one of the user's stands in their way.
    unmet = [each for each in unmet if (each.by, each.name) not in broken]
    if unmet := [each for each in unmet if each.by in spare or each.name in spare]:
        raise Breaks(str(offer.ours["jax"]), packages, unmet)
    return packages
