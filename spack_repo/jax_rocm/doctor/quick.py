"""The checks that need no GPU and start no backend, as `spack-jax install` runs them each time.

Takes the targets of the AMD GPUs that were asked for, and prints the findings as JSON.
"""

import json
import sys

from ..guard import hardware
from . import inventory, software


def main() -> None:
    installed = inventory.scan()
    findings = inventory.check(installed)
    for wheels in inventory.by_gpu(installed).values():
        findings += software.check(wheels, [*sys.argv[1:], *hardware.amd_gpus()])
    print(f"\n{json.dumps(list(map(vars, findings)))}")


if __name__ == "__main__":
    main()
