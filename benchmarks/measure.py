"""Times commands side by side."""

from __future__ import annotations

import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from support import environment, run

#: Linux adds to a program's peak the memory of the process that starts it. This one is small.
_WATCH = """
import os, subprocess, sys, threading, time
start = time.perf_counter()
process = subprocess.Popen(sys.argv[2:], stdout=sys.stderr)
timer = threading.Timer(float(sys.argv[1]), process.kill)
timer.start()
_, status, usage = os.wait4(process.pid, 0)
timer.cancel()
print(time.perf_counter() - start, status, usage.ru_maxrss)
"""


@dataclass
class Case:
    name: str
    command: Sequence[object]
    env: Mapping[str, str] = field(default_factory=environment)
    #: Runs before each sample, off the clock.
    prepare: Callable[[], object] = lambda: None
    #: What a refusal must say. Any other case must succeed.
    refusal: str = ""
    #: Seconds after which it is stopped. Its time is then only a lower bound.
    limit: float = math.inf
    #: In seconds.
    samples: list[float] = field(default_factory=list)
    #: Of the largest single process.
    peak_mb: float = 0

    def sample(self) -> None:
        self.prepare()
        os.sync()
        command = [sys.executable, "-I", "-S", "-c", _WATCH, min(self.limit, 3600), *self.command]
        done = subprocess.run(
            list(map(str, command)), env=self.env, capture_output=True, text=True, errors="replace"
        )
        seconds, status, peak_kb = map(float, done.stdout.split())
        self.samples.append(seconds)
        is_right = bool(status) == bool(self.refusal) and self.refusal in done.stderr
        if not is_right and seconds < self.limit:
            raise SystemExit(f"{self.name} did not do its job:\n{done.stderr[-3000:]}")
        self.peak_mb = max(self.peak_mb, peak_kb / 1024)

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    def __str__(self) -> str:
        if self.median >= self.limit:
            return f"stopped at {self.limit:.0f} s, {self.peak_mb:.0f} MB"
        digits = 2 if self.median < 10 else 1
        times = (f"{s:.{digits}f}" for s in (self.median, min(self.samples), max(self.samples)))
        return "{} s ({}–{}), ".format(*times) + f"{self.peak_mb:.0f} MB"


class Calls(Case):
    """Counts file calls in place of seconds. Its command is two scripts: a setup and a job."""

    def sample(self) -> None:
        setup, job = self.command
        with tempfile.NamedTemporaryFile("r", errors="replace") as log:
            trace = f"strace -f -qq -e signal=none -e trace=%file,getdents64 -o {log.name}"
            run("bash", "-ec", f"{setup}\n{trace} {job}", env=self.env)
            # A call that another thread interrupts takes two lines.
            self.samples.append(sum(" resumed>" not in line for line in log))

    def __str__(self) -> str:
        return f"{self.median:,.0f} ({min(self.samples):,.0f}–{max(self.samples):,.0f})"


@dataclass
class Comparison:
    wait: str
    ours: Case
    peer: Case

    @property
    def ratio(self) -> float:
        return self.ours.median / self.peer.median

    @property
    def spread(self) -> tuple[float, float]:
        """The least and the greatest ratio within one round."""
        ratios = [ours / peer for ours, peer in zip(self.ours.samples, self.peer.samples)]
        return min(ratios), max(ratios)


class Paired(Comparison):
    """For a difference below the machine's drift: the median of each round's ratio."""

    @property
    def ratio(self) -> float:
        return statistics.median(a / b for a, b in zip(self.ours.samples, self.peer.samples))


def interleave(runs: int, *cases: Case) -> None:
    """One sample of each in turn, so that a slow spell of the machine falls on all alike."""
    for _ in range(runs):
        for case in cases:
            case.sample()
            print(f"  {case.name}: {case.samples[-1]:.2f}", file=sys.stderr, flush=True)
