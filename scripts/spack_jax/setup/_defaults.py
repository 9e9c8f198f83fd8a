"""What a folder's record adds to a command line that leaves things out."""

from __future__ import annotations

import dataclasses
import os
import sys
from pathlib import Path

from spack_repo.jax_rocm import layout, table
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.layout import Toolkit

from .. import tools
from ..interpreter import Interpreter
from . import _state, request
from ._state import State
from .plan import Plan
from .request import Request


def python(folder: Path, state: State) -> str:
    """The folder's own, while that is there."""
    known = (tools.venv_python(folder / "venv"), state.python)
    return next((os.path.realpath(path) for path in known if os.path.exists(path)), sys.executable)


def spec(state: State, has_rocm_flag: bool) -> Request:
    recorded = request.parse(state.asked.get("spec", ""))
    return request.parse("") if has_rocm_flag and recorded.rocm is False else recorded


def typed_spec(state: State, text: str) -> Request:
    """Libraries alone are added to what the folder has, and leave its JAX as it is."""
    wanted = request.parse(text)
    if not wanted._is_of_libraries_alone or not state.wheels:
        return wanted
    wanted = request._added(wanted, to=request.parse(state.asked["spec"]))
    wanted.versions[request.JAX] = f"={state.of_jax['jax']}"
    wanted.labels.pop(request.JAX, None)
    return wanted


def rocm(folder: Path, state: State, wanted: Request) -> str | None:
    """The folder's ROCm, unless the spec asks for another, or for none."""
    if wanted.rocm is False:
        return None
    cure = "name a ROCm with --rocm, or ask for py-jax~rocm; nothing was changed"
    if _state.has_lost_its_record(folder):
        raise JaxSetupError(f"{folder / _state.STATE} is damaged, so its ROCm is unknown", cure)
    if not state.asked.get("rocm"):
        return None
    version, root, *_ = state.asked["rocm"]
    if not request.satisfies(version, wanted.versions.get("hip", ":")):
        return None
    if not os.path.isdir(root):
        raise JaxSetupError(f"{folder} is for ROCm {version} at {root}, which is gone", cure)
    named = layout.default_rocm_folder() if os.environ.get("ROCM_PATH") else None
    if named and root not in layout.rocm_releases(named)[0]:
        progress(f"note: {folder} keeps its ROCm {version}; to use $ROCM_PATH's, give --rocm")
    return str(root)


def plan_of(state: State, interpreter: Interpreter) -> Plan:
    """The very releases of a record, though the table may have newer ones by now."""
    releases = []
    for wheel in state.wheels:
        name, _, version = wheel.partition(" ")
        release = table.load().get(name, version)
        if not release:
            raise JaxSetupError(
                f"{wheel} is in no release table",
                f"set {table.SITE_VARIABLE} as it was when that was installed",
            )
        releases.append(release)
    toolkit = None
    if state.asked["rocm"]:
        version, *roots = state.asked["rocm"]
        toolkit = Toolkit("rocm", version, tuple(roots))
    return Plan(request.parse(state.asked["spec"]), interpreter, toolkit, releases, [])


def held_back(plan: Plan, state: State) -> Plan:
    """The same request again keeps its releases."""
    rocm = [plan.rocm.version, *plan.rocm.roots] if plan.rocm else None
    if (state.asked.get("spec"), state.asked.get("rocm")) != (plan.request.text, rocm):
        return plan
    return dataclasses.replace(plan, releases=plan_of(state, plan.python).releases)
