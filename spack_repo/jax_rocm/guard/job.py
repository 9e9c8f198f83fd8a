"""What the environment says of this process's GPUs."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

#: Each scheduler, by the variable that it sets in every job. An inner one comes first.
_SCHEDULERS = {
    "FLUX_JOB_ID": "Flux",
    "SLURM_JOB_ID": "Slurm",
    "PBS_JOBID": "PBS",
    "LSB_JOBID": "LSF",
}

#: Slurm's numbers for its batch and interactive steps start here.
_FIRST_SPECIAL_STEP = 0xFFFFFFF0


def _masks(gpu: str, env: Mapping[str, str]) -> list[str]:
    """The variables that are set and that choose among a vendor's GPUs."""
    names = ["CUDA_VISIBLE_DEVICES"]
    if gpu == "rocm":  # HIP reads CUDA's only in the absence of its own
        hip = "HIP_VISIBLE_DEVICES" if "HIP_VISIBLE_DEVICES" in env else "CUDA_VISIBLE_DEVICES"
        names = ["ROCR_VISIBLE_DEVICES", hip]
    return [name for name in names if name in env]


def _names_a_gpu(value: str) -> bool:
    """Look for a GPU's number or UUID. For none, Flux writes -1 and an older Slurm NoDevFiles."""
    return bool(re.match(r"\s*([0-9]|GPU-|MIG-)", value))


def _setting(name: str, env: Mapping[str, str]) -> str:
    return f"{name}={env[name] or repr('')}"


def choosing(gpu: str, env: Mapping[str, str] = os.environ) -> list[str]:
    return [_setting(name, env) for name in _masks(gpu, env)]


def hiding(gpu: str, env: Mapping[str, str] = os.environ) -> str:
    """The setting that hides all of a vendor's GPUs, if there is one."""
    for name in _masks(gpu, env):
        if env[name].strip() in ("", "-1", "NoDevFiles"):
            return _setting(name, env)
    return ""


def scheduler(env: Mapping[str, str] = os.environ) -> str:
    """The scheduler whose job this is, if any."""
    return next((title for name, title in _SCHEDULERS.items() if env.get(name)), "")


def _from_slurm(env: Mapping[str, str]) -> str:
    names = ["SLURM_STEP_GPUS"]
    step = env.get("SLURM_STEP_ID", "")
    # A step inherits its batch script's SLURM_JOB_GPUS, even one that was given no GPU.
    if not step.isdecimal() or int(step) >= _FIRST_SPECIAL_STEP:
        names.append("SLURM_JOB_GPUS")
    given = [name for name in names if _names_a_gpu(env.get(name, ""))]
    if re.match(r"\s*[1-9]", env.get("SLURM_GPUS_ON_NODE", "")):
        given.append("SLURM_GPUS_ON_NODE")
    return _setting(given[0], env) if given else ""


def _from_torque(env: Mapping[str, str]) -> str:
    """Its file has a line for each of the job's GPUs, and is empty if there are none."""
    try:
        listed = Path(env.get("PBS_GPUFILE", "")).read_bytes().strip()
    except OSError:
        return ""
    return _setting("PBS_GPUFILE", env) if listed else ""


def grant(gpu: str, env: Mapping[str, str] = os.environ) -> str:
    """The sentence that says that the scheduler gave this job a GPU, if it did."""
    title = scheduler(env) or "Slurm"
    if title == "Slurm":
        evidence = _from_slurm(env)
    else:  # these say it only through the vendors' own variables
        masks = [name for name in _masks(gpu, env) if _names_a_gpu(env[name])]
        evidence = _setting(masks[0], env) if masks else _from_torque(env)
    return f"{title} gave this job a GPU ({evidence})" if evidence else ""
