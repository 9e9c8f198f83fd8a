"""What each rank does: it runs the checks in child processes, and tells rank 0 how they went."""

from __future__ import annotations

import asyncio
import collections
import contextlib
import json
import os
import signal
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from ...common.other_python import module_arguments
from ...guard.ranks import Rank
from .. import log_lines
from ..finding import FAILED, Finding
from ..supervisor import crash
from . import probe
from .meeting import Meeting, node_name, send

_LONGEST_LINE = 1 << 24
_CURE = "the lines above give the reason; NCCL_DEBUG=INFO shows more of the network"


class Task(NamedTuple):
    rank: Rank
    meeting: Meeting
    #: The options for the checks that each rank does alone.
    options: Sequence[str]
    #: That of the all-reduce, in bytes.
    size: int
    seconds: int


@contextlib.asynccontextmanager
async def _child(
    module: str, *arguments: str, **variables: str
) -> AsyncIterator[asyncio.subprocess.Process]:
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-B", *module_arguments(module), *arguments),
        env={**os.environ, **variables, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        limit=_LONGEST_LINE,
        start_new_session=True,  # so that its own children can be ended with it
    )
    try:
        yield child
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        with contextlib.suppress(asyncio.TimeoutError):  # a hung GPU keeps it from dying
            await asyncio.wait_for(child.communicate(), 5)


async def _alone(task: Task) -> list[Finding]:
    async with _child("doctor", "--json", f"--own-gpu={task.rank.local}", *task.options) as child:
        output = (await child.communicate())[0].decode(errors="replace")
    with contextlib.suppress(ValueError):
        found, _ = json.JSONDecoder().raw_decode(output[output.index('{\n "ok"') :])
        return [Finding(**each) for each in found["findings"]]
    lines = [crash(child.returncode or 0), *log_lines.pick(output.splitlines())]
    return [Finding("rank", FAILED, "\n".join(lines), "run the doctor alone on that node")]


async def _together(task: Task, port: int, writer: asyncio.StreamWriter) -> None:
    host, pending = task.meeting.host, list(probe.STEPS)
    arguments = f"[{host}]:{port}" if ":" in host else f"{host}:{port}", str(task.size)
    printed: collections.deque[str] = collections.deque(maxlen=1000)
    with tempfile.TemporaryDirectory() as folder:
        log = {
            "NCCL_DEBUG": "INFO",
            "NCCL_DEBUG_SUBSYS": "INIT",
            "NCCL_DEBUG_FILE": f"{folder}/log",
        }
        async with _child("doctor.together.probe", *arguments, **log) as child:
            assert child.stdout
            async for raw in child.stdout:
                line = raw.decode(errors="replace")
                if line.startswith(f'["{probe.ALIVE}", '):
                    send(writer)
                elif pending and line.startswith(f'["{pending[0]}", '):
                    _, status, message = json.loads(line)
                    cure = _CURE if status == FAILED else ""
                    message = "\n".join(log_lines.pick(message.splitlines())) if cure else message
                    send(writer, together=vars(Finding(pending.pop(0), status, message, cure)))
                else:
                    printed.append(line)
            lines = [crash(await child.wait()), *log_lines.pick(printed)]
    if pending:
        send(writer, together=vars(Finding(pending[0], FAILED, "\n".join(lines), _CURE)))


async def _connect(meeting: Meeting) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    while True:
        with contextlib.suppress(OSError):
            return await asyncio.open_connection(meeting.host, meeting.port)
        await asyncio.sleep(0.5)


async def take_part(task: Task, join_seconds: float) -> int | None:
    """Return the status that rank 0 announces, or None if it cannot be reached, dies or hangs."""
    deadline, checks = time.monotonic() + task.seconds, []

    async def first_checks() -> None:
        send(writer, alone=list(map(vars, await _alone(task))))

    try:
        # Rank 0 must be first to give up, since a launcher may end all ranks when one fails.
        reader, writer = await asyncio.wait_for(_connect(task.meeting), join_seconds + 10)
        send(writer, launch=task.meeting.launch, rank=task.rank.number, node=node_name())
        checks.append(asyncio.ensure_future(first_checks()))
        while line := await asyncio.wait_for(reader.readline(), deadline + 20 - time.monotonic()):
            order = json.loads(line)
            if "status" in order:
                return int(order["status"])
            checks.append(asyncio.ensure_future(_together(task, order["port"], writer)))
    except (OSError, ValueError, LookupError, asyncio.TimeoutError):
        pass
    finally:
        for check in checks:
            check.cancel()
        await asyncio.gather(*checks, return_exceptions=True)
    return None
