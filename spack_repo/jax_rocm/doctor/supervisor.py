"""Runs the probe's checks, and starts it again after one that fails, crashes or hangs."""

import dataclasses
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..common.projects import TITLES
from . import log_lines, probe
from .finding import FAILED, SKIPPED, Finding


@dataclasses.dataclass(frozen=True)
class _Run:
    """All that the probe printed, and how it ended."""

    output: str
    ending: str
    has_hung: bool = False


def crash(status: int) -> str:
    how = signal.strsignal(-status) if status < 0 else f"status {status}"
    return f"JAX crashed ({how})"


def _run(arguments: Sequence[str], timeout: float, **variables: str) -> _Run:
    command = [sys.executable, "-B", str(Path(__file__).with_name("probe.py")), *arguments]
    # XLA would otherwise take three quarters of each GPU's memory.
    env = {**os.environ, **variables, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    try:
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=env, timeout=timeout
        )
    except subprocess.TimeoutExpired as error:
        output = (error.stdout or b"").decode(errors="replace")
        return _Run(output, f"JAX gave no answer in {timeout} seconds", has_hung=True)
    return _Run(done.stdout.decode(errors="replace"), crash(done.returncode))


def _library(check: str, gpu: str) -> str:
    return probe.COMPUTATIONS.get(check, {}).get(gpu, "")


def _findings(run: _Run, names: Sequence[str], gpu: str) -> list[Finding]:
    """One process's findings for these checks, up to the first that fails or never ends."""
    ending = run.ending
    findings: list[Finding] = []
    earlier: list[str] = []
    printed: list[str] = []
    for line in run.output.splitlines():
        name = names[len(findings)]
        if not line.startswith(f'["{name}", '):
            printed.append(line)
            continue
        _, status, message = json.loads(line)
        if status == FAILED:
            ending = message
            break
        findings.append(Finding(name, status, message))
        earlier, printed = earlier + printed, []
        if len(findings) == len(names):
            return findings
    name = names[len(findings)]
    # A library may have given its reason once, in an earlier check that did without it.
    libraries = [each.lower() for each in _library(name, gpu).split(" or ") if each]
    earlier = [line for line in earlier if any(each in line.lower() for each in libraries)]
    reasons = [*log_lines.pick(ending.splitlines()), *log_lines.pick(earlier + printed)]
    return [*findings, Finding(name, FAILED, "\n".join(reasons))]


def _with_cure(finding: Finding, cure: str, gpu: str = "") -> Finding:
    if finding.status != FAILED:
        return finding
    library = _library(finding.check, gpu)
    if library:
        cure = f"this calls {library}: mend it, or use a {TITLES[gpu]} that has it for this GPU"
    return dataclasses.replace(finding, cure=cure)


def kernels(gpu: str, cure: str, timeout: float) -> Iterator[Finding]:
    for finding in _findings(_run(["kernels", gpu], timeout), ["kernels"], gpu):
        yield _with_cure(finding, cure)


def compute(
    platform: str, gpu: str, cure: str, timeout: float, own_gpu: str = "all", **variables: str
) -> Iterator[Finding]:
    """`gpu` is `rocm` or `cuda`. `cure` is for a failure that is no library's."""
    pending, hangs = list(probe.COMPUTATIONS), 0
    while pending and hangs < 2:
        run = _run(["compute", platform, own_gpu, *pending], timeout, **variables)
        device, *findings = _findings(run, ["device", *pending], gpu)
        if len(pending) == len(probe.COMPUTATIONS) or device.status == FAILED:
            yield _with_cure(device, cure)
        if device.status == FAILED:
            return
        for finding in findings:
            yield _with_cure(finding, cure, gpu)
        if run.has_hung:
            hangs += 1
        del pending[: len(findings)]
    for name in pending:
        yield Finding(name, SKIPPED, "the GPU has hung twice")
