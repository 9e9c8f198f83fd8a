"""What the kernel's drivers say of the GPUs."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path


def amd_gpus(root: Path = Path("/")) -> list[str]:
    """Each GPU's target. The driver writes gfx90a as 90010, and a CPU as 0."""
    gpus = []
    for node in sorted(root.glob("sys/class/kfd/kfd/topology/nodes/*/properties")):
        with contextlib.suppress(OSError):  # a job cannot read the GPUs of other jobs
            match = re.search(r"^gfx_target_version (\d+)", node.read_text(), re.MULTILINE)
            number = int(match.group(1)) if match else 0
            if number:
                gpus.append(f"gfx{number // 10000}{number // 100 % 100:x}{number % 100:x}")
    return gpus


def nvidia_gpus(root: Path = Path("/")) -> list[str]:
    return sorted(path.name for path in root.glob("dev/nvidia[0-9]*"))


def kfd_fault(root: Path = Path("/")) -> tuple[str, str] | None:
    """Why this user cannot reach the driver, and the cure."""
    device = root / "dev" / "kfd"
    if not device.exists():
        return f"{device} does not exist", "in a container, pass in /dev/kfd and /dev/dri"
    if not os.access(device, os.R_OK | os.W_OK):
        return f"you may not open {device}", "have yourself added to its group, usually render"
    return None
