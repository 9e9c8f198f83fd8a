"""What the kernel's drivers say of the GPUs. Nothing here starts HIP or CUDA."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from pathlib import Path

VENDORS = {"rocm": "AMD", "cuda": "NVIDIA"}

_KFD_NODES = "sys/class/kfd/kfd/topology/nodes"


def amd_gpus(root: Path = Path("/")) -> list[str]:
    """Each GPU's target. The driver writes gfx90a as 90010, and a CPU as 0."""
    gpus = []
    for node in sorted(glob.glob(f"{glob.escape(str(root / _KFD_NODES))}/*/properties")):
        with contextlib.suppress(OSError):  # a job cannot read the GPUs of other jobs
            match = re.search(r"^gfx_target_version (\d+)", Path(node).read_text(), re.MULTILINE)
            number = int(match.group(1)) if match else 0
            if number:
                gpus.append(f"gfx{number // 10000}{number // 100 % 100:x}{number % 100:x}")
    return gpus


def nvidia_gpus(root: Path = Path("/")) -> list[str]:
    """A job sees the files of other jobs' GPUs too, and may not open them."""
    devices = sorted(glob.glob(f"{glob.escape(str(root / 'dev'))}/nvidia[0-9]*"))
    return [os.path.basename(path) for path in devices if os.access(path, os.R_OK | os.W_OK)]


def shown(gpu: str, root: Path = Path("/")) -> list[str]:
    return amd_gpus(root) if gpu == "rocm" else nvidia_gpus(root)


def absence(gpu: str) -> str:
    """Say that the driver shows no GPU of this vendor, if that is so."""
    if shown(gpu):
        return ""
    fault = f"{os.uname().nodename} shows no {VENDORS[gpu]} GPU"
    others = [vendor for other, vendor in VENDORS.items() if shown(other)]
    return f"{fault}, only {others[0]}'s" if others else fault


def is_wsl(root: Path = Path("/")) -> bool:
    """There Windows drives the GPU, and its one device does not say whose it is, if anyone's."""
    return (root / "dev" / "dxg").exists()


def kfd_fault(root: Path = Path("/")) -> tuple[str, str] | None:
    """Why this user cannot reach the driver, and the cure."""
    device = root / "dev" / "kfd"
    if not device.exists():
        return f"{device} does not exist", "in a container, pass in /dev/kfd and /dev/dri"
    if not os.access(device, os.R_OK | os.W_OK):
        return f"you may not open {device}", "have yourself added to its group, usually render"
    return None
