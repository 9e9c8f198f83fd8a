"""What the kernel's drivers say of the GPUs. Nothing here starts HIP or CUDA."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from pathlib import Path

VENDORS = {"rocm": "AMD", "cuda": "NVIDIA"}

_KFD_NODES = "sys/class/kfd/kfd/topology/nodes"


def _amd_devices(root: Path) -> list[tuple[str, Path]]:
    """Each GPU's target and its device file. The driver writes gfx90a as 90010, and a CPU as 0."""
    gpus = []
    for node in sorted(glob.glob(f"{glob.escape(str(root / _KFD_NODES))}/*/properties")):
        with contextlib.suppress(OSError):  # a job cannot read the GPUs of other jobs
            facts = dict(re.findall(r"(?m)^(\w+) (\d+)", Path(node).read_text()))
            number, minor = int(facts.get("gfx_target_version", 0)), facts.get("drm_render_minor")
            if number:
                target = f"gfx{number // 10000}{number // 100 % 100:x}{number % 100:x}"
                gpus.append((target, root / (f"dev/dri/renderD{minor}" if minor else "dev/kfd")))
    return gpus


def _can_open(device: Path | str) -> bool:
    return os.access(device, os.R_OK | os.W_OK)


def amd_gpus(root: Path = Path("/")) -> list[str]:
    return [target for target, _ in _amd_devices(root)]


def nvidia_gpus(root: Path = Path("/")) -> list[str]:
    """A job sees the files of other jobs' GPUs too, and may not open them."""
    devices = sorted(glob.glob(f"{glob.escape(str(root / 'dev'))}/nvidia[0-9]*"))
    return [os.path.basename(path) for path in devices if _can_open(path)]


def shown(gpu: str, root: Path = Path("/")) -> list[str]:
    return amd_gpus(root) if gpu == "rocm" else nvidia_gpus(root)


def usable(gpu: str, root: Path = Path("/")) -> list[str]:
    """List those that this process can open."""
    if gpu != "rocm":
        return nvidia_gpus(root)
    devices = _amd_devices(root) if _can_open(root / "dev/kfd") else []
    return [target for target, device in devices if _can_open(device)]


def absence(gpu: str) -> str:
    """Say that the driver shows no GPU of this vendor, if that is so."""
    if shown(gpu):
        return ""
    fault = f"{os.uname().nodename} shows no {VENDORS[gpu]} GPU"
    others = [vendor for other, vendor in VENDORS.items() if other != gpu and shown(other)]
    return f"{fault}, only {others[0]}'s" if others else fault


def is_wsl(root: Path = Path("/")) -> bool:
    """There Windows drives the GPU, and its one device does not say whose it is, if anyone's."""
    return (root / "dev" / "dxg").exists()


def kfd_fault(root: Path = Path("/")) -> tuple[str, str] | None:
    """Why this user cannot reach the driver, and the cure."""
    of_gpus = [device for _, device in _amd_devices(root)]
    for device in [root / "dev/kfd", *([] if any(map(_can_open, of_gpus)) else of_gpus)]:
        if not device.exists():
            return f"{device} does not exist", "in a container, pass in /dev/kfd and /dev/dri"
        if not _can_open(device):
            return f"you may not open {device}", "have yourself added to its group, usually render"
    return None
