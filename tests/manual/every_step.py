"""Kills, fails and interrupts `spack-jax install` at each step, and then runs it again.

Arguments choose among the faults: kill, fail and interrupt.
"""

import sys
import tempfile
from pathlib import Path

from support.every_step import Change

for fault in sys.argv[1:] or ["kill", "fail", "interrupt"]:
    for start in ("installed", "format-1", "none"):
        with tempfile.TemporaryDirectory() as folder:
            steps = Change(Path(folder), start).stop_at_each_step(fault, then_finish=True)
        print(f"{fault}, starting from {start}: whole after each of {steps} steps", flush=True)
