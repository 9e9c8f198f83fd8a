"""Solves and installs the Spack environment of a plan."""

import json
import os
import re
import shutil
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.install_wheels import prepared

from ..host import activity, process
from ..resolve.plan import Plan
from . import excerpt
from .command import Spack
from .fence import fence_around, read_recipes, remembered
from .manifest import packages_of
from .settings import yaml_text

_HEADER = (
    "# Written by `spack-jax install`, which writes it anew when it is asked for another JAX.\n"
)

_CURE = "--engine venv installs the same wheels without Spack"


def prepare(spack: Spack, plan: Plan) -> tuple[Spack, list[str]]:
    """The Spack to run for a plan, and its fence. A site's own has indexed its recipes already."""
    inside = packages_of(plan)
    if not spack.is_pinned:
        return spack, fence_around(spack, inside)

    def find() -> list[list[str]]:
        # The solver checks each variant against its recipe, even one that it cannot use.
        dependencies, with_variants = read_recipes(spack, inside)
        return [with_variants, sorted(excerpt.packages_for(dependencies) - set(inside))]

    with_variants, fenced = remembered(spack, {"excerpt": inside}, find)
    return excerpt.spack_with(spack, [*inside, *with_variants]), fenced


def run_install(spack: Spack, path: Path, *more: str, unpacked: Iterable[Path] = ()) -> None:
    """The recipes take their files from the `unpacked` prefixes where they can."""
    arguments: list[str | Path] = ["-e", path, "install", "--no-cache", *more]
    variables = {prepared.VARIABLE: os.pathsep.join(map(str, unpacked))}
    try:
        with activity.step("installing with Spack"):
            spack.run("Spack could not install it", _CURE, *arguments, **variables)
    except JaxSetupError as error:
        # Spack shows a traceback before the words of any error in a recipe.
        said = re.sub(r"(?s).*Traceback \(most.*?\n(?=\|   \S)", "", "\n".join(error.details))
        raise JaxSetupError(error.fault, *said.splitlines()) from None


def _prefixes(spack: Spack, path: Path) -> list[Path]:
    listing = ["find", "--show-concretized", "--format", "{namespace} {prefix}"]
    found = spack.run("Spack cannot list it", _CURE, "-e", path, *listing)
    # Each line starts with a sign for whether it is installed.
    return list(map(Path, dict.fromkeys(re.findall("(?m)^.{0,5}jax_rocm (.+)", found))))


def install(
    spack: Spack, settings: dict[str, Any], folder: Path, preparing: Future[set[Path]]
) -> list[Path]:
    """Solve and install, and return the prefixes. The folder's files change only on success."""
    work = folder / ".next"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    try:
        (work / "spack.yaml").write_text(_HEADER + yaml_text({"spack": settings}), "utf-8")
        with activity.step("solving with Spack"):
            spack.run("Spack found no solution", _CURE, "-e", work, "concretize")
        unpacked = preparing.result()
        # The solve has settled the prefixes, and the installs leave a core free.
        with process.side_by_side(1) as pool:
            finding = pool.submit(_prefixes, spack, work)
            run_install(spack, work, unpacked=unpacked)
        locked = json.loads((work / "spack.lock").read_bytes())["concrete_specs"].values()
        found = finding.result()
        # Spack leaves out a package whose install ends while it looks.
        if len(found) < sum(each["namespace"] == "jax_rocm" for each in locked):
            found = _prefixes(spack, work)
        for name in ("spack.yaml", "spack.lock"):
            (work / name).replace(folder / name)
    finally:
        shutil.rmtree(work, ignore_errors=True)
    return found
