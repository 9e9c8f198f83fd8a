"""Carries out a plan: through Spack, or straight into the venv."""

from __future__ import annotations

import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.errors import progress
from spack_repo.jax_rocm.wheels import RECEIPT

from .. import ROOT, pinned, process, tools
from . import downloads, spack_engine
from .plan import Plan


@dataclass(frozen=True)
class Result:
    engine: str
    receipts: list[Path]


def _locate_spack(engine: str) -> pinned.Spack | None:
    if engine == "venv":
        return None
    try:
        return pinned.locate()
    except pinned.SpackUnavailable as error:
        if engine == "spack":
            raise
        progress(f"Spack is out of reach ({error.fault}), so the same wheels go into a plain venv")
        return None


def _fill_venv(plan: Plan, venv: Path, is_new: bool) -> None:
    with process.step("installing NumPy, SciPy and the rest from wheels"):
        if is_new or not tools.venv_python(venv).exists():
            tools.make_venv(plan.python, venv)
        tools.pip(venv, "install", *plan.requirements)


def _into_venv(plan: Plan, venv: Path, tools_venv: Path) -> list[Path]:
    with tempfile.TemporaryDirectory() as wheelhouse:
        for file in map(plan.file, plan.releases):
            Path(wheelhouse, file.name).symlink_to(downloads.cached(file))
        arguments = [wheelhouse, f"--prefix={venv}"]
        if plan.rocm:
            arguments += [f"--rocm={root}" for root in plan.rocm.roots]
        with process.step("unpacking, binding and loading the wheels"):
            process.run(
                [tools.venv_python(tools_venv), "-m", "spack_repo.jax_rocm.wheels", *arguments],
                "the wheels could not be installed",
                "docs/troubleshooting.md has more",
                process.isolated(PYTHONPATH=str(ROOT)),
            )
    return [tools.site_packages(venv)]


def _point_at(prefixes: list[Path], venv: Path) -> list[Path]:
    """Have the venv import from Spack's prefixes."""
    sites = [site for prefix in prefixes for site in prefix.glob("lib*/python*/site-packages")]
    # Python reads a .pth file in the locale's encoding, so the paths are written in ASCII.
    line = f"import sys; sys.path.extend({ascii(list(map(str, sites)))})\n"
    files.write_text(tools.site_packages(venv) / "spack-jax.pth", line)
    return sites


def carry_out(
    plan: Plan, engine: str, folder: Path, venv: Path, is_new: bool, damaged: list[str]
) -> Result:
    """`engine` may be `auto`. Unless `is_new`, the venv keeps what it has.

    `damaged` names the packages that Spack takes to be installed, and that have lost files.
    """
    needs = list(tools.WHEEL_TOOLS.values())
    # The venvs, the downloads and Spack's start wait on different things, so they overlap.
    with ThreadPoolExecutor(2) as pool:
        filled = pool.submit(_fill_venv, plan, venv, is_new)
        tools_venv = pool.submit(tools.environment, plan.python, "wheel", needs)
        fetched: Future[None] = pool.submit(lambda: downloads.fetch(plan, tools_venv.result()))
        spack = _locate_spack(engine)
        if spack:
            fenced = spack_engine.fence_for(spack, plan)
            filled.result()
            settings = spack_engine.manifest(plan, venv, tools_venv.result(), fenced)
            anew = [name for name in damaged if name in settings["packages:"]]
            sites = _point_at(spack_engine.install(spack, settings, folder, fetched, anew), venv)
        else:
            filled.result()
            fetched.result()
            sites = _into_venv(plan, venv, tools_venv.result())
    receipts = sorted(path for site in sites for path in site.glob(f"*.dist-info/{RECEIPT}"))
    return Result("spack" if spack else "venv", receipts)
