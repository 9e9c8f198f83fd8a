"""What a folder's record adds to a command line that leaves things out."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from spack_repo.jax_rocm.common import JaxSetupError, progress
from spack_repo.jax_rocm.common.lists import unique
from spack_repo.jax_rocm.common.ranges import range_text, within
from spack_repo.jax_rocm.table.entries import requirement_package
from spack_repo.jax_rocm.table.loading import SITE_VARIABLE, load_table
from spack_repo.jax_rocm.toolkit import net_plugin
from spack_repo.jax_rocm.toolkit.components import ROCM_FOR_A_PLUGIN
from spack_repo.jax_rocm.toolkit.discovery import default_rocm_folder, rocm_releases
from spack_repo.jax_rocm.toolkit.model import Toolkit

from ..host.interpreter import Interpreter
from ..host.venvs import venv_python
from ..resolve.plan import Plan, takes_a_net_plugin
from ..resolve.spec import JAX, Request, added_to, parse_spec, without_libraries
from .record import RECORD, Record, has_lost_its_record


def python(folder: Path, record: Record) -> str:
    """The folder's own, while that is there."""
    known = (venv_python(folder / "venv"), record.python)
    return next((os.path.realpath(path) for path in known if os.path.exists(path)), sys.executable)


def with_its_libraries(record: Record, typed: Request, without: Sequence[str]) -> list[Request]:
    """Add the folder's libraries: at the versions that it was given, or failing that at any."""
    had = parse_spec(record.asked.get("spec", ""))
    kept = [name for name in had.libraries if name not in (*without, *typed.libraries)]
    pinned = [had.text_of_library(name) for name in kept]
    texts = (" ".join([typed.text, *some]) for some in (pinned, map(requirement_package, kept)))
    return list(map(parse_spec, unique(texts)))


def requests(record: Record, text: str, without: Sequence[str], has_rocm: bool) -> list[Request]:
    """List what a command line asks of a folder. The first request that can be met counts."""
    had, typed = parse_spec(record.asked.get("spec", "")), parse_spec(text)
    names_jax = bool(text) and not typed.is_of_libraries_alone
    if names_jax or not record.wheels or (has_rocm and had.rocm is False and not text):
        return with_its_libraries(record, typed, without)
    if not text and not without:
        return [had]
    # Libraries alone come and go, and leave the folder's JAX as it is.
    wanted = without_libraries(added_to(typed, to=had) if text else had, without)
    wanted.versions[JAX] = f"={record.versions['jax']}"
    wanted.labels.pop(JAX, None)
    return [wanted]


def rocm(folder: Path, record: Record, wanted: Request) -> str | None:
    """The folder's ROCm, unless the spec asks for another, or for none."""
    if wanted.rocm is False:
        return None
    cure = "name a ROCm with --rocm, or ask for py-jax~rocm; nothing was changed"
    if has_lost_its_record(folder):
        raise JaxSetupError(f"{folder / RECORD} is damaged, so its ROCm is unknown", cure)
    if not record.asked.get("rocm"):
        return None
    version, root, *_ = record.asked["rocm"]
    if not within(version, wanted.versions.get("hip", ":")):
        return None
    if not os.path.isdir(root):
        raise JaxSetupError(f"{folder} is for ROCm {version} at {root}, which is gone", cure)
    named = default_rocm_folder() if os.environ.get("ROCM_PATH") else None
    if named and root not in rocm_releases(named)[0]:
        progress(f"note: {folder} keeps its ROCm {version}; to use $ROCM_PATH's, give --rocm")
    return str(root)


def plan_of(record: Record, interpreter: Interpreter) -> Plan:
    """The very releases of a record, though the table may have newer ones by now."""
    releases = []
    for name, version in record.versions.items():
        release = load_table().get(name, version)
        if not release:
            cure = f"set {SITE_VARIABLE} as it was when that was installed"
            raise JaxSetupError(f"{name} {version} is in no release table", cure)
        releases.append(release)
    rocm = record.asked["rocm"]
    toolkit = Toolkit("rocm", rocm[0], tuple(rocm[1:])) if rocm else None
    return Plan(parse_spec(record.asked["spec"]), interpreter, toolkit, releases, [])


def with_net_plugin(plan: Plan, record: Record, given: str | None = None) -> Plan:
    """Keep the folder's plugin for RCCL, unless another is given, or `none`."""
    if given is None:
        return dataclasses.replace(plan, net_plugin=record.variables.get(net_plugin.VARIABLE, ""))
    if given.lower() == "none":
        return plan
    if not takes_a_net_plugin(plan.rocm):
        fault = f"--net-plugin needs ROCm {range_text(ROCM_FOR_A_PLUGIN)}"
        raise JaxSetupError(fault, "leave it out; an older RCCL finds one by LD_LIBRARY_PATH")
    return dataclasses.replace(plan, net_plugin=net_plugin.library_in(given))


def held_back(plan: Plan, record: Record) -> Plan:
    """Keep the folder's releases if the request is the same as last time."""
    if any(record.asked.get(name) != plan.asked[name] for name in ("spec", "rocm")):
        return plan
    return dataclasses.replace(plan, releases=plan_of(record, plan.python).releases)
