"""Kills, fails and interrupts `spack-jax install` at each step, and then runs it again.

Arguments choose the cases, each as FAULT:START. support/every_step.py names the starts.
"""

import sys
import tempfile
from pathlib import Path

from support.every_step import STARTS, Change

CASES = [*(f"kill:{start}" for start in STARTS[1:]), "fail:returning", "interrupt:returning"]

for case in sys.argv[1:] or CASES:
    fault, _, start = case.partition(":")
    with tempfile.TemporaryDirectory() as folder:
        steps = Change(Path(folder), start).stop_at_each_step(fault, then_finish=True)
    print(f"{case}: whole after each of {steps} steps", flush=True)
