"""The user's venv: their own packages, and one pointer to the store."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from spack_repo.jax_rocm import _installers, versions
from spack_repo.jax_rocm._distributions import split_requirement, without_extras
from spack_repo.jax_rocm._installers import POINTER as POINTER
from spack_repo.jax_rocm.errors import JaxSetupError
from spack_repo.jax_rocm.naming import normalize, parse_name
from spack_repo.jax_rocm.wheels import RECEIPT, _ownership

from .. import tools
from ..interpreter import Interpreter
from . import _switch
from .plan import Plan, _requirements

_NEEDED = ("pyvenv.cfg", "bin/python", "bin/activate", "bin/activate.fish")

#: Stands while a new venv is made. One that was cut short holds nothing of the user's.
_UNFINISHED = "unfinished-venv"


def pointer(sites: Sequence[str], is_first: bool = False) -> str:
    """A .pth file. With `is_first` the store hides the venv's packages, and not the reverse."""
    quick = _installers.quick_imports(sites)
    if not is_first and all(site.isascii() and site.isprintable() for site in sites):
        return "".join(f"{site}\n" for site in sites) + quick
    # Python reads a .pth file in the locale's encoding, so the paths are written in ASCII.
    place = ":0" if is_first else "len(sys.path):"
    return f"import sys; sys.path[{place}] = {ascii(list(sites))}\n{quick}"


def is_whole(venv: Path) -> bool:
    is_finished = not (_switch.own(venv.parent) / _UNFINISHED).exists()
    return is_finished and all((venv / name).exists() for name in _NEEDED)


def suits(venv: Path, python: Interpreter) -> bool:
    """Whether it is that Python's. If its own is gone, another of the same series will do."""
    with contextlib.suppress(JaxSetupError):
        return Interpreter.at(str(tools.venv_python(venv))).key == python.key
    return {path.name for path in venv.glob("lib/python*")} <= {f"python{python.tag}"}


def make_or_mend(venv: Path, python: Interpreter) -> None:
    unfinished = _switch.own(venv.parent) / _UNFINISHED
    if not venv.exists():
        unfinished.touch()
    if unfinished.exists():
        tools.make_venv(python, venv)
        unfinished.unlink()
    elif not is_whole(venv):
        tools._venv(python, venv)


def _distributions(venv: Path) -> Iterator[tuple[Path, str, str]]:
    for dist_info in sorted(venv.glob("lib/python*/site-packages/*.dist-info")):
        name, _, version = dist_info.stem.partition("-")
        if not _installers.is_signpost(dist_info):
            yield dist_info, normalize(name), version


def _bounds(requirements: Sequence[str]) -> list[tuple[str, str]]:
    pairs = map(split_requirement, requirements)
    return [(normalize(without_extras(name)), bound) for name, bound in pairs]


def outside_of(venv: Path, requirements: Sequence[str]) -> list[Path]:
    """The user's own packages whose versions these requirements rule out."""
    bounds = _bounds(requirements)
    return [
        dist_info
        for dist_info, name, version in _distributions(venv)
        for needed, bound in bounds
        if name == needed and not versions.within(version, versions.specifier_range(bound))
    ]


def put_there_by_format_1(venv: Path, plan: Plan) -> list[str]:
    of_jax = [release for release in plan.releases if release not in plan.libraries]
    required = {name for name, _ in _bounds(_requirements(of_jax, plan.python.tag))}
    return [
        dist_info.name
        for dist_info, name, _ in _distributions(venv)
        if name in required or (parse_name(name) and (dist_info / RECEIPT).exists())
    ]


def in_the_way(venv: Path, plan: Plan) -> list[Path]:
    """The packages that would hide the store's: JAX's own, and a NumPy that it cannot use."""
    unfit = outside_of(venv, plan.requirements)
    return [path for path, name, _ in _distributions(venv) if parse_name(name) or path in unfit]


def is_held(venv: Path, sites: Sequence[str]) -> bool:
    """Whether pip and uv see the store's packages, and pip keeps to their JAX."""
    is_seen = _installers.has_signposts(tools.site_packages(venv), sites)
    return is_seen and _installers.holds_pip(venv, _switch.current(venv.parent))


@contextlib.contextmanager
def switching(venv: Path, sites: Sequence[str]) -> Iterator[None]:
    """Around a switch to these sites. At no time does a signpost name a version not in use."""
    site, scratch = tools.site_packages(venv), _switch.fresh(venv.parent, "signposts")
    _installers.remove_stale_signposts(site, sites, scratch)
    yield
    _installers.hold_pip(venv, _switch.current(venv.parent), scratch)
    _installers.add_signposts(site, sites, scratch)
    shutil.rmtree(scratch)


def remove(venv: Path, unwanted: Collection[Path]) -> None:
    """Each .dist-info goes last, so that another run can finish this."""
    staying = (path for path, _, _ in _distributions(venv) if path not in unwanted)
    paths = {path for dist_info in staying for path in _ownership.recorded(dist_info, venv)}
    of_others = _ownership.with_folders(paths)
    trash = _switch.fresh(venv.parent, "trash")
    for dist_info in unwanted:
        units = _ownership.outermost(_ownership.units(dist_info, venv, of_others) - of_others)
        for unit in sorted(units, key=lambda unit: venv / unit == dist_info):
            if os.path.lexists(venv / unit):
                (venv / unit).rename(trash / f"{dist_info.name}-{units.index(unit)}")
            # Python would import an emptied folder as a package.
            with contextlib.suppress(OSError):
                os.removedirs((venv / unit).parent)
    shutil.rmtree(trash)
