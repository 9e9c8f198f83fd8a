"""The user's venv: their own packages, and one pointer to the store."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import venv_pointer
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.common.installed import Distribution, in_prefix
from spack_repo.jax_rocm.common.projects import normalize, parse_name
from spack_repo.jax_rocm.common.ranges import specifier_range, within
from spack_repo.jax_rocm.common.requirements import split_requirement, without_extras
from spack_repo.jax_rocm.install_wheels import ownership

from ..host.interpreter import Interpreter
from ..host.venvs import create_venv, create_venv_with_pip, site_packages, venv_python
from ..resolve.plan import Plan
from . import switch

_NEEDED = ("pyvenv.cfg", "bin/python", "bin/activate", "bin/activate.fish")

#: Stands while a new venv is made. One that was cut short holds nothing of the user's.
_UNFINISHED = "unfinished-venv"


def pointer(sites: Sequence[str], is_first: bool = False) -> str:
    """A .pth file. With `is_first` the store hides the venv's packages, and not the reverse."""
    quick = venv_pointer.quick_imports(sites)
    if not is_first and all(site.isascii() and site.isprintable() for site in sites):
        return "".join(f"{site}\n" for site in sites) + quick
    # Python reads a .pth file in the locale's encoding, so the paths are written in ASCII.
    place = ":0" if is_first else "len(sys.path):"
    return f"import sys; sys.path[{place}] = {ascii(list(sites))}\n{quick}"


def is_whole(venv: Path) -> bool:
    is_finished = not (switch.own(venv.parent) / _UNFINISHED).exists()
    return is_finished and all((venv / name).exists() for name in _NEEDED)


def suits(venv: Path, python: Interpreter) -> bool:
    """Whether it is that Python's. If its own is gone, another of the same series will do."""
    with contextlib.suppress(JaxSetupError):
        return Interpreter.at(str(venv_python(venv))).key == python.key
    return {path.name for path in venv.glob("lib/python*")} <= {f"python{python.tag}"}


def make_or_mend(venv: Path, python: Interpreter) -> None:
    unfinished = switch.own(venv.parent) / _UNFINISHED
    if not venv.exists():
        unfinished.touch()
    if unfinished.exists():
        create_venv_with_pip(python, venv)
        unfinished.unlink()
    elif not is_whole(venv):
        create_venv(python, venv)


def outside_of(venv: Path, requirements: Sequence[str]) -> list[Distribution]:
    """List the user's own packages whose versions these requirements rule out."""
    bounds = list(map(split_requirement, requirements))
    return [
        each
        for each in in_prefix(venv)
        for name, bound in bounds
        if each.name == normalize(without_extras(name))
        and not within(each.version, specifier_range(bound))
    ]


def in_the_way(venv: Path, plan: Plan) -> list[Distribution]:
    """List the packages that would hide the store's: JAX's own, and a NumPy that it cannot use."""
    unfit = {each.dist_info for each in outside_of(venv, plan.requirements)}
    return [each for each in in_prefix(venv) if parse_name(each.name) or each.dist_info in unfit]


def is_held(venv: Path, sites: Sequence[str]) -> bool:
    """Whether pip and uv see the store's packages, and pip keeps to their JAX."""
    is_seen = venv_pointer.has_signposts(site_packages(venv), sites)
    return is_seen and venv_pointer.holds_pip(venv, switch.current(venv.parent))


@contextlib.contextmanager
def switching(venv: Path, sites: Sequence[str]) -> Iterator[None]:
    """Update the signposts around a switch, so that none ever names a version not in use."""
    site, scratch = site_packages(venv), switch.fresh(venv.parent, "signposts")
    venv_pointer.remove_stale_signposts(site, sites, scratch)
    yield
    venv_pointer.hold_pip(venv, switch.current(venv.parent), scratch)
    venv_pointer.add_signposts(site, sites, scratch)
    shutil.rmtree(scratch)


def remove(venv: Path, unwanted: Collection[Distribution]) -> None:
    """Each .dist-info goes last, so that another run can finish this."""
    leaving = {each.dist_info for each in unwanted}
    staying = (each for each in in_prefix(venv) if each.dist_info not in leaving)
    paths = {path for each in staying for path in ownership.recorded(each, venv)}
    of_others = ownership.with_folders(paths)
    trash = switch.fresh(venv.parent, "trash")
    for each in unwanted:
        units = ownership.outermost(ownership.units(each, venv, of_others) - of_others)
        for unit in sorted(units, key=lambda unit: venv / unit == each.dist_info):
            if os.path.lexists(venv / unit):
                (venv / unit).rename(trash / f"{each.dist_info.name}-{units.index(unit)}")
            # Python would import an emptied folder as a package.
            with contextlib.suppress(OSError):
                os.removedirs((venv / unit).parent)
    shutil.rmtree(trash)
