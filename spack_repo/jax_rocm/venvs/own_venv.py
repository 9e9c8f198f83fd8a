"""`spack-jax venv`: makes or renews a user's own venv, with all that a folder or a module has."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from ..common import JaxSetupError, locks
from ..common.command_line import Parser
from ..common.installed import distributions, importable, in_prefix
from ..common.projects import parse_name
from ..install_wheels.placing import Placer, parts_of, site_packages
from . import activation, equipment, merging, site_wheels

HELP = "make a venv of your own with the active JAX, or give that JAX to one that you have"
EXAMPLE = "spack-jax venv my-venv"

#: CPython's `activate` and pip's scripts hold the path between double quotes. PATH splits at `:`.
_NOT_TEXT = '$`"\\:'


def configure(parser: Parser) -> None:
    parser.path("dir", "DIR", "a new folder, or a venv")
    parser.add_argument("--path", action="append", help=argparse.SUPPRESS)  # jax-venv gives it


def require_plain_path(folder: Path) -> None:
    for character in str(folder):
        if character in _NOT_TEXT or not character.isprintable():
            fault = f"{ascii(str(folder))} holds {ascii(character)}, which a venv's path must not"
            raise JaxSetupError(fault, "a shell would misread it", "name another DIR or --dir")


def drop_old_requirement(venv: Path) -> None:
    """Earlier releases held pip to the site's JAX by a `requirement` in the venv's pip.conf."""
    path, ours = venv / "pip.conf", rb" *file:\S*/spack-jax-for-pip\.txt"
    if path.exists():
        pattern = rb"(?m)^requirement *[=:]" + ours + rb" *$\n?|" + ours
        path.write_bytes(re.sub(pattern, b"", path.read_bytes()))


def _active(folders: Iterable[str]) -> tuple[Path, equipment.Settings]:
    """Find the site's venv by the folder of its programs, or by that of its spack-jax."""
    for venv in (venv for folder in folders for venv in list(Path(folder).parents)[:3:2]):
        settings = equipment.read_settings(venv)
        if settings and not settings.placed:
            return venv.resolve(), settings
    cure = "load its module, or source its folder's `activate`"
    raise JaxSetupError("no JAX of the site's is active", cure)


def _make(venv: Path, source: Path) -> None:
    is_venv, series = (venv / "pyvenv.cfg").exists(), site_packages(source).parent.name
    if {path.name for path in venv.glob("lib/python*")} - {series}:
        raise JaxSetupError(f"{venv} is a venv of another Python", "name another folder")
    if not is_venv and set(locks.contents_of(venv)) & {"bin", "lib", "share"}:
        raise JaxSetupError(f"{venv} has a bin, lib or share, and is no venv", "name a new folder")
    for path in [*venv.glob("bin/activate*"), *venv.glob("bin/python*")]:
        if path.is_symlink():  # Python would write through these, or leave them stale
            path.unlink()
    if subprocess.call([source / "bin/python", "-I", "-m", "venv", venv]):
        raise JaxSetupError(f"cannot make a venv at {venv}", "mend what Python says above")


def _remove(venv: Path, parts: Iterable[str]) -> None:
    """Each .dist-info goes last, so that another run can finish this."""
    for path in sorted((venv / name for name in parts), key=lambda path: "-info" in path.suffix):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _fill(venv: Path, source: Path, settings: equipment.Settings) -> None:
    site, old = site_packages(venv), equipment.read_settings(venv)
    present, offered = importable([site]), importable([site_packages(source)])
    ours = {name: each for name, each in offered.items() if parse_name(name)}
    leaving = [name for name, each in present.items() if old and each.dist_info.name in old.placed]
    offer = merging.Offer(ours, offered, settings.bounds)
    bounds = old.bounds if old else settings.bounds
    packages = merging.merged(present, offer, leaving, bounds, venv / "bin/python").values()

    staying = [each for each in present.values() if each in packages]
    signposts = [each for each in distributions([site]) if each.is_signpost]
    gone = parts_of({*present.values(), *signposts}.difference(staying), beside=staying)
    _remove(venv, [*gone, str(site / equipment.STARTUP)])
    drop_old_requirement(venv)

    coming = [each for each in offered.values() if each in packages]
    placer, name = Placer(venv, venv, settings.has_links), str(site.relative_to(venv))
    placer.add_distributions(coming)
    passed_over = parts_of(set(offered.values()).difference(coming), beside=coming)
    placer.add(source, name, {*passed_over, f"{name}/{equipment.STARTUP}"})
    placed = [each.dist_info.name for each in coming]
    wheels = site_wheels.labelled(in_prefix(venv))
    equipment.equip(venv, venv, wheels, settings._replace(placed=placed))


def run(args: argparse.Namespace) -> int:
    venv = args.dir.resolve()
    require_plain_path(venv)
    is_a_folders = venv.name == "venv" and venv.with_name("spack-jax.json").exists()
    if is_a_folders or venv.parent.name == ".spack-jax" or (venv / ".spack").exists():
        raise JaxSetupError(f"{venv} is the site's own venv", "name another folder")
    source, settings = _active(args.path or os.get_exec_path())
    with locks.locked(venv):
        _make(venv, source)
        _fill(venv, source, settings)
    print(f"To use it: source {shlex.quote(os.path.join(args.dir, 'bin', activation.ACTIVATE))}")
    return 0
