"""The checks that need no GPU and start no backend, as `spack-jax install` runs them each time.

Takes the targets of the AMD GPUs that were asked for, and prints the findings as JSON.
"""

from __future__ import annotations

import json
import sys

from .._guard import hardware
from . import _software, inventory


def main() -> None:
    installed = inventory.scan()
    findings = inventory.check(installed)
    for wheels in inventory._by_gpu(installed).values():
        findings += _software.check(wheels, [*sys.argv[1:], *hardware.amd_gpus()])
    print(f"\n{json.dumps(list(map(vars, findings)))}")
