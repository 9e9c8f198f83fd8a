"""The few recipes of builtin that an install needs.

Before Spack does anything it imports every recipe of a repository, to index them. For builtin's
9,000 that takes longer than all the rest of an install.
"""

import contextlib
import dataclasses
import os
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from spack_repo.jax_rocm.common import files, locks
from spack_repo.jax_rocm.common.collector import collecting_less

from .. import REPOSITORY
from ..host import home
from . import pinned
from .command import Spack
from .settings import write_scope

#: Spack looks these up by itself.
_ALWAYS = ("glibc", "musl", "gcc-runtime", "compiler-wrapper")

_RUN = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"

_IMPORT = re.compile(rb"from (?:spack_repo\.builtin\.packages\.|\.\.)(\w+)")
_PROVIDES = re.compile(rb"provides\(([^)]*)")


def _module(name: str) -> str:
    """The folder of a package's recipe."""
    return re.sub(r"^(?=\d)", "_", name.replace("-", "_"))


def _name(module: str) -> str:
    return module.removeprefix("_").replace("_", "-")


def _imported_by(paths: Iterable[Path]) -> set[str]:
    return {name.decode() for path in paths for name in _IMPORT.findall(path.read_bytes())}


def _with_their_imports(packages: Path, modules: set[str]) -> set[str]:
    found: set[str] = set()
    while new := {module for module in modules - found if (packages / module).is_dir()}:
        found |= new
        modules = _imported_by(path for module in new for path in (packages / module).glob("*.py"))
    return found


def _write(folder: Path, builtin: Path, modules: Iterable[str]) -> None:
    """Write the excerpt as links, so that the recipes and their hashes are builtin's own."""
    scratch = folder.with_name("unfinished")
    shutil.rmtree(scratch, ignore_errors=True)
    (scratch / "packages").mkdir(parents=True)
    for name in ("__init__.py", "repo.yaml", "build_systems"):
        (scratch / name).symlink_to(builtin / name)
    for module in modules:
        (scratch / "packages" / module).symlink_to(builtin / "packages" / module)
    scratch.rename(folder)


def spack_with(spack: Spack, names: Iterable[str]) -> Spack:
    """The pinned Spack, with these recipes and no others. It takes the rest to be unbuildable."""
    builtin = pinned.builtin_repository()
    # Ours read the recipes that they hide.
    ours = os.listdir(REPOSITORY / "packages")
    shared = [*REPOSITORY.rglob("*.py"), *builtin.glob("build_systems/*.py")]
    wanted = {*map(_module, [*names, *_ALWAYS]), *ours, *_imported_by(shared)}
    modules = sorted(_with_their_imports(builtin / "packages", wanted))
    name = files.fingerprint([str(builtin), str(REPOSITORY), modules])
    top = home.home_folder() / "excerpts" / name
    excerpt = top / "spack_repo" / "builtin"
    with locks.locked(top):
        if not all((excerpt / "packages" / module).is_dir() for module in modules):
            shutil.rmtree(excerpt, ignore_errors=True)
            _write(excerpt, builtin, modules)
    scope = write_scope(
        {
            "repos:": {"jax_rocm": str(REPOSITORY), "builtin": str(excerpt)},
            # Spack knows an index by its repository's name alone.
            "config": {"misc_cache": str(top / "cache")},
        }
    )
    *python, program = spack.command
    command = [*python, *collecting_less(_RUN, program), "-C", str(scope)]
    return dataclasses.replace(spack, command=command)


def packages_for(dependencies: Collection[str]) -> set[str]:
    """These packages, with each virtual one replaced by those whose text says they provide it."""
    virtuals, providers, parents = set(), set(), {}
    for recipe in os.scandir(pinned.builtin_repository() / "packages"):
        with contextlib.suppress(OSError):  # litter, such as __pycache__
            text = Path(recipe, "package.py").read_bytes()
            calls = b"".join(_PROVIDES.findall(text))
            if provided := set(re.findall(r'"([\w-]+)["@]', calls.decode())) & set(dependencies):
                virtuals |= provided
                providers.add(recipe.name)
            parents[recipe.name] = {name.decode() for name in _IMPORT.findall(text)}
    heirs = {module for module, some in parents.items() if some & providers}
    return {*dependencies, *map(_name, providers | heirs)} - virtuals
