"""What the environment says of this process's GPUs."""

import itertools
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
    # A script of `flux batch` and a shell of `flux alloc` have only these.
    "FLUX_ENCLOSING_ID": "Flux",
    "FLUX_URI": "Flux",
}

#: What JAX_PLATFORMS may call a GPU.
GPU_NAMES = frozenset({"rocm", "cuda", "gpu"})

#: Slurm's numbers for its batch and interactive steps start here.
_FIRST_SPECIAL_STEP = 0xFFFFFFF0


def listed(value: str) -> list[str]:
    return value.replace(",", " ").split()


def hips_mask(env: Mapping[str, str]) -> str:
    """HIP chooses among the GPUs that ROCR_VISIBLE_DEVICES has left, by CUDA's or by its own."""
    has_cudas_alone = "CUDA_VISIBLE_DEVICES" in env and "HIP_VISIBLE_DEVICES" not in env
    return "CUDA_VISIBLE_DEVICES" if has_cudas_alone else "HIP_VISIBLE_DEVICES"


def is_blanked_by_pbs(env: Mapping[str, str]) -> bool:
    """OpenPBS's cgroup hook sets CUDA's variable in every job, and fills it for NVIDIA alone."""
    name = hips_mask(env)
    return scheduler(env) == "PBS" and name == "CUDA_VISIBLE_DEVICES" and not env[name]


def _masks(gpu: str, env: Mapping[str, str]) -> list[str]:
    """The variables that are set and that choose among a vendor's GPUs, in their order."""
    names = ["CUDA_VISIBLE_DEVICES"]
    if gpu == "rocm":
        names = ["ROCR_VISIBLE_DEVICES", *([] if is_blanked_by_pbs(env) else [hips_mask(env)])]
    return [name for name in names if name in env]


def _until_one_is_missing(chosen: list[str], count: int) -> list[str]:
    return list(itertools.takewhile(lambda one: not one.isdecimal() or int(one) < count, chosen))


def visible(gpu: str, count: int, env: Mapping[str, str]) -> list[str]:
    """List what is left of `count` GPUs, as HIP's or CUDA's own variable would name them."""
    left = list(map(str, range(count)))
    for name in _masks(gpu, env):
        chosen = _until_one_is_missing(listed(env[name]), len(left))
        left = left[: len(chosen)] if name == "ROCR_VISIBLE_DEVICES" else chosen
    return left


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
    """SLURM_STEP_GPUS alone says nothing: a batch job inherits it from where it was submitted."""
    if re.match(r"\s*[1-9]", env.get("SLURM_GPUS_ON_NODE", "")):
        return _setting("SLURM_GPUS_ON_NODE", env)
    step = env.get("SLURM_STEP_ID", "")
    names = ["SLURM_JOB_GPUS"]
    # A step inherits its batch script's SLURM_JOB_GPUS, even one that was given no GPU.
    if step.isdecimal() and int(step) < _FIRST_SPECIAL_STEP:
        names.append("SLURM_STEP_GPUS")
    is_given = all(_names_a_gpu(env.get(name, "")) for name in names)
    return _setting(names[-1], env) if is_given else ""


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
