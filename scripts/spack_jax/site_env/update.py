"""Writes an environment, or renews its generated settings, and has Spack solve it."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, files, permissions, progress
from spack_repo.jax_rocm.common.projects import is_library

from ..host import activity
from ..resolve.plan import pip_requirements
from ..resolve.spec import JAX
from ..spack_driver.command import Spack
from ..spack_driver.settings import yaml_text
from . import python, settings
from .choice import SPACKS, Choice, choose
from .settings import DEFINITION, MODULE_SET
from .site import SiteSpack, broken_rules, describe
from .wanted import MODULE, Wanted, for_spack, split

MANIFEST, GENERATED = "spack.yaml", "generated.yaml"

_OF_MANIFEST = "# This file is yours. After you change it or ROCm, run `spack-jax env` again.\n"
_OF_GENERATED = f"# `spack-jax env` writes this file anew. Your settings go into {MANIFEST}.\n"
_OPTIONS = "# Its options: "
_IGNORED = f"/{GENERATED}\n/python/\n/modules/\n/.spack-env/\n"


def _last_options(folder: Path) -> dict[str, str]:
    with contextlib.suppress(OSError, ValueError):
        text = (folder / GENERATED).read_text("utf-8")
        for found in re.findall(f"(?m)^{_OPTIONS}({{.*}})", text):
            return dict(json.loads(found))
    return {}


def _require_ours(folder: Path) -> None:
    manifest, generated = folder / MANIFEST, folder / GENERATED
    if generated.exists() and _OF_GENERATED.strip().encode() not in generated.read_bytes():
        raise JaxSetupError(f"{generated} is not from `spack-jax env`", "name another --dir")
    text = manifest.read_text("utf-8", "replace") if manifest.exists() else None
    if text is not None and not (GENERATED in text and f"${DEFINITION}" in text):
        raise JaxSetupError(
            f"{manifest} does not use the settings that this command generates",
            f"add `include: [{GENERATED}]` to it and `${DEFINITION}` to its specs, "
            "or name another --dir",
        )


@contextlib.contextmanager
def _renewing(path: Path, options: dict[str, str]) -> Iterator[None]:
    """Empty the generated settings, so that Spack shows the site's alone. A failure undoes it."""
    before = path.read_text("utf-8") if path.exists() else None
    _write(path, options, {"definitions": [{DEFINITION: []}]})
    try:
        yield
    except BaseException:
        if before is not None:
            files.write_text(path, before)
        elif not path.with_name(MANIFEST).exists():
            path.unlink()
        raise


def _write(path: Path, options: dict[str, str], sections: dict[str, object]) -> None:
    header = f"{_OF_GENERATED}{_OPTIONS}{json.dumps(options)}\n"
    files.write_text(path, header + yaml_text(sections))


def _write_manifest(folder: Path, site: SiteSpack, is_rocm_implied: bool) -> None:
    """A ROCm that was found is asked for by name, so that no later run goes without one."""
    specs = site.roots
    if is_rocm_implied:
        specs = [f"{JAX}+rocm", *(spec for spec in specs if spec != JAX)]
    manifest = {"specs": [*specs, f"${DEFINITION}"], "include": [GENERATED], "view": False}
    files.write_text(folder / MANIFEST, _OF_MANIFEST + yaml_text({"spack": manifest}))
    if not (folder / ".gitignore").exists():
        files.write_text(folder / ".gitignore", _IGNORED)


def _announce(choice: Choice) -> None:
    python = f"Python {choice.python.tag}" if choice.python else "with Spack's Python"
    progress(f"chose {choice.jax} for {choice.rocm or 'the CPU'}, {python}")
    if libraries := [str(each) for each in choice.releases if is_library(each.project)]:
        progress(f"  with {', '.join(libraries)}")


def _note_strays(site: SiteSpack, wanted: Wanted) -> None:
    inside = (JAX, MODULE, *(f"py-{name}" for name in settings.libraries_of(wanted)))
    for root in (root for root in site.roots if not root.startswith(inside)):
        progress(f"note: {root} gets installed, but the module has only JAX and its libraries")


def _solve(spack: Spack, folder: Path) -> None:
    cure = f"change {folder / MANIFEST} or Spack's settings, and run this again"
    try:
        with activity.step("solving with Spack"):
            spack.run("Spack found no solution", cure, "-e", folder, "concretize", "--force")
    except JaxSetupError:
        with activity.step("looking for a rule of the site's that stands in the way"):
            broken = broken_rules(spack, folder)
        if not broken:
            raise
        cure = f"change that rule, for this environment alone under `packages:` in {MANIFEST}"
        raise JaxSetupError("the site's rules leave no solution", *broken, cure) from None
    # `spack install` writes no module for what is installed already.
    refresh = ["module", "tcl", "--name", MODULE_SET, "refresh", "--yes-to-all"]
    spack.run("Spack cannot write the module", cure, "-e", folder, *refresh)


def update(spack: Spack, folder: Path, spec: str, given: dict[str, str]) -> None:
    """`given` has the options `rocm` and `python`. One that is left out stays as it was."""
    _require_ours(folder)
    is_new, options = not (folder / MANIFEST).exists(), {**_last_options(folder), **given}
    with _renewing(folder / GENERATED, options):
        site = describe(spack, None if is_new else folder, for_spack(spec) or JAX)
        if others := set(site.typed).difference(site.roots, [JAX]):
            raise JaxSetupError(
                f"{folder / MANIFEST} asks for {'; '.join(site.roots)}, not {'; '.join(others)}",
                "edit that file and run this with no SPEC, or name another --dir",
            )
        wanted = split(site.nodes)
        rocm = options.get("rocm") if wanted.request.rocm is not False else given.get("rocm")
        choice = choose(wanted, site, rocm, options.get("python"))
        _announce(choice)
        _note_strays(site, wanted)
        packages = {}
        if choice.python:
            needs = pip_requirements(choice.releases, choice.python.tag)
            venv = python.provide(folder / "python", choice.python, needs, site.bounds)
            packages = settings.of_python(venv, needs, site)
            permissions.tell_of_barrier(folder, Path(choice.python.base_prefix))
        options["python"] = os.path.realpath(choice.python.executable) if choice.python else SPACKS
        sections = settings.generated(spack, wanted, choice, site, packages)
        _write(folder / GENERATED, options, sections)
        if is_new:
            _write_manifest(folder, site, bool(choice.rocm) and wanted.request.rocm is None)
        _solve(spack, folder)
