"""Changes a folder: builds a new generation beside the old one, tries it, and then switches."""

import contextlib
import dataclasses
import os
import shutil
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, files, locks, permissions
from spack_repo.jax_rocm.common.installed import distributions, in_prefix
from spack_repo.jax_rocm.common.projects import parse_name
from spack_repo.jax_rocm.common.receipt import RECEIPT
from spack_repo.jax_rocm.common.site_index import INDEX, SHARE
from spack_repo.jax_rocm.install_wheels.placing import Placer, parts_of, prefix_of, site_packages
from spack_repo.jax_rocm.venvs import activation, equipment, own_venv, site_wheels
from spack_repo.jax_rocm.venvs.equipment import share_of
from spack_repo.jax_rocm.venvs.merging import Packages

from ..host import home, process
from ..host.interpreter import Interpreter
from ..host.venvs import create_venv, create_venv_with_pip, venv_python
from ..resolve.plan import Plan
from . import checkup, contents, generations, migrations, status, store, supply
from .record import FORMAT, RECORD, Record, record_text, spare_record

#: Python then imports from the generation that it started in, wherever the link leads later.
_STARTUP = (
    "import os, sys; sys.path[:] = [p.replace(sys.prefix, os.path.realpath(sys.prefix), 1) "
    "if p.startswith(sys.prefix + '/lib') else p for p in sys.path]\n"
)

#: In a generation's share, Spack's files as they were before a user could edit them.
_ORIGINALS = "from-spack"


def _require_same_place(folder: Path, record: Record, python: Interpreter) -> None:
    """The user's packages are for one Python and one path."""
    venv, other = folder / "venv", None
    # If that Python is gone, another of its series will do.
    suits = {path.name for path in venv.glob("lib/python*")} <= {f"python{python.tag}"}
    with contextlib.suppress(JaxSetupError):
        suits = Interpreter.at(str(venv_python(venv))).key == python.key
    if not suits:
        other = "another Python"
    elif record.wheels and record.asked["dir"] != str(folder):
        other = f"another path, {record.asked['dir']}"
    if other:
        raise JaxSetupError(f"{folder} was made for {other}", "remove it, or name another --dir")


def _make_venv(new: Path, venv: Path, python: Interpreter, has_pip: bool) -> None:
    """Make an empty one whose scripts go by the link."""
    options = ["--prompt=venv"]
    with contextlib.suppress(OSError):
        if b"site-packages = true" in (venv / "pyvenv.cfg").read_bytes():
            options.append("--system-site-packages")
    if has_pip:
        create_venv(python, new, "--without-pip", *options)
    else:
        create_venv_with_pip(python, new, *options)
    for path in (path for path in new.glob("bin/*") if not path.is_symlink()):
        real = bytes(new.relative_to(venv.parent))
        path.write_bytes(path.read_bytes().replace(real, os.fsencode(venv.name)))
    (site_packages(new) / equipment.STARTUP).write_text(_STARTUP)
    if venv.is_dir():
        shutil.copymode(venv, new)


def _carry_over(old: Path, placer: Placer, packages: Packages) -> None:
    """Put in all that the old venv has, but for the packages that leave or are replaced."""
    staying = [each for each in packages.values() if prefix_of(each).resolve() == old]
    coming = [each for each in packages.values() if each not in staying]
    placer.add_distributions(coming)
    if not old.exists():
        return
    kept = {each.dist_info.name for each in staying}
    there = distributions(old.glob("lib/python*/site-packages"))
    leaving = [each for each in there if each.dist_info.name not in kept]
    placer.replaces = old
    placer.add(old, "", {SHARE, *parts_of([*leaving, *coming], beside=staying)})


def _fill(new: Path, folder: Path, plan: Plan, record: Record, packages: Packages) -> str:
    """Fill a generation and try it. Returns what that printed."""
    venv, share, placer = folder / "venv", share_of(new), Placer(new, known_as=folder / "venv")
    others = {name: each for name, each in packages.items() if not parse_name(name)}
    placer.add_distributions(each for name, each in packages.items() if name not in others)
    wheels = site_wheels.labelled(in_prefix(new))
    earlier = [share_of(prefix_of(packages["jax"])) / INDEX, store.site_wheels()]
    (share / _ORIGINALS).mkdir(parents=True)
    with process.side_by_side(1) as pool:
        indexing = pool.submit(site_wheels.write_index, wheels, share / INDEX, earlier)
        _carry_over(venv.resolve(), placer, others)
        own_venv.drop_old_requirement(new)
        settings = equipment.Settings(str(share_of(venv) / INDEX), record.bounds, record.variables)
        equipment.equip(new, venv, wheels, settings)
        result = checkup.run(plan, new, is_new=not venv.exists())
        indexing.result()
    store.keep_site_wheels(share / INDEX)
    for name in contents.OF_SPACK if record.engine == "spack" else ():
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(Path(record.entry or folder, name), share / _ORIGINALS / name)
            shutil.copyfile(share / _ORIGINALS / name, share / name)
    return result


def _completed(record: Record, new: Path, folder: Path, old: Record) -> Record:
    """Add where its files lie, and what the folder can go back to."""
    ours = (each for each in in_prefix(new) if each.name in record.versions and each.receipt)
    previous = old.previous
    if old.wheels and not status.is_same_jax(old, record):
        place = generations.place_after_switch(folder, new)
        previous = {**vars(migrations.with_venv_at(old, folder / "venv", place)), "previous": {}}
    return dataclasses.replace(
        record,
        receipts=[str(each.dist_info / RECEIPT) for each in ours],
        base=str(new),
        entry=str(share_of(new) / _ORIGINALS),
        checksums=contents.checksums(folder, share_of(new), old),
        previous=previous,
    )


def _switch(folder: Path, new: Path, old: Record, record: Record) -> None:
    share, script = share_of(new), folder / "venv/bin" / activation.ACTIVATE
    (share / RECORD).write_text(record_text(record), "utf-8")
    needed = [new / "pyvenv.cfg", site_packages(new) / equipment.STARTUP, *new.glob("bin/activ*")]
    files.write_listing(share / status.LISTING, new, [*needed, *files.files_below(share)])
    names = contents.save_edits(folder, old, record)
    plain = share / activation.PLAIN.format(activation.ACTIVATE)
    if old.format < FORMAT and script.exists() and script.read_bytes() != plain.read_bytes():
        contents.save_edit(script, folder)
    generations.switch(folder, [*names, RECORD])
    files.write_text(spare_record(folder), record_text(record))


def _tidy(folder: Path) -> None:
    generations.remove_dead_links(folder)
    if (folder / "venv").is_symlink():
        migrations.clear_away(folder)
    # Left empty, ours tells the next run that the user's files came after us.
    if locks.contents_of(folder) == [generations.own(folder).name]:
        generations.own(folder).rmdir()


def change_folder(folder: Path, plan: Plan, old: Record, wanted: Record) -> str:
    """Return what the first `jax.jit` and the libraries' first steps printed."""
    venv, present = folder / "venv", supply.packages_in(folder, old)
    _require_same_place(folder, old, plan.python)
    permissions.require_exec(folder, "name a --dir on another file system")
    generations.own(folder).mkdir(exist_ok=True)
    try:
        with home.in_use(), generations.building(folder) as new, process.side_by_side(1) as pool:
            making = pool.submit(_make_venv, new, venv, plan.python, "pip" in present)
            record, packages = supply.choose(present, plan, old, wanted)
            making.result()
            result = _fill(new, folder, plan, record, packages)
            now = supply.packages_in(folder, old)
            if list(map(str, now.values())) != list(map(str, present.values())):
                raise JaxSetupError(f"the packages of {venv} changed meanwhile", "run this again")
            _switch(folder, new, old, _completed(record, new, folder, old))
    finally:
        with contextlib.suppress(OSError):
            _tidy(folder)
    return result
