"""What rank 0 does besides: it gathers all findings, ends the check in time, and reports."""

from __future__ import annotations

import asyncio
import contextlib
import json
import resource
import signal
import socket
import time
from collections.abc import Callable
from typing import Any

from ...common import JaxSetupError
from . import member, report
from .meeting import JOIN_SECONDS, LOOPBACK, send
from .member import Task
from .report import Member

#: Anything may connect to a port, so this has what junk would raise too.
_ENDS_OF_A_TALK = (OSError, ValueError, LookupError, TypeError, asyncio.CancelledError)


def _listen(host: str, port: int) -> socket.socket:
    if host == LOOPBACK or not socket.has_dualstack_ipv6():
        return socket.create_server((host if host == LOOPBACK else "", port))
    return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)


class _Leader:
    def __init__(self, task: Task, join_seconds: float) -> None:
        self._task, self._start, self._join_seconds = task, time.monotonic(), join_seconds
        self._members: dict[int, Member] = {}
        self._writers: list[asyncio.StreamWriter] = []
        #: Why the check ended before all ranks had finished, if none of them has failed.
        self._ending = ""

    def stop(self) -> None:
        self._ending = "when the check was stopped"

    def _admit(self, hello: dict[str, Any]) -> Member | None:
        rank, is_ours = hello["rank"], hello["launch"] == self._task.meeting.launch
        if not is_ours or rank not in range(self._task.rank.total) or rank in self._members:
            return None
        return self._members.setdefault(rank, Member(rank, str(hello["node"])))

    async def _hear(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        one = None
        with contextlib.closing(writer), contextlib.suppress(*_ENDS_OF_A_TALK):
            if one := self._admit(json.loads(await reader.readline())):
                self._writers.append(writer)
                async for line in reader:
                    one.hear(json.loads(line))
        if one:
            one.has_died = True

    async def _until(self, is_over: Callable[[], bool]) -> bool:
        """Return False if the check must end first."""
        while not self._ending and not any(each.has_died for each in self._members.values()):
            seconds = time.monotonic() - self._start
            if len(self._members) == self._task.rank.total and is_over():
                return True
            if len(self._members) < self._task.rank.total and seconds > self._join_seconds:
                self._ending = f"after {self._join_seconds} seconds"
            elif seconds > self._task.seconds:
                self._ending = f"after {self._task.seconds} seconds"
            await asyncio.sleep(0.1)
        return False

    def _announce(self, **order: int) -> None:
        for writer in self._writers:
            send(writer, **order)

    async def _check(self) -> None:
        everyone = self._members.values()
        if not await self._until(lambda: all(each.alone for each in everyone)):
            return
        if not report.can_go_on(list(everyone)):
            return
        with _listen(self._task.meeting.host, 0) as free:
            port = free.getsockname()[1]
        for each in everyone:
            each.has_gone_on, each.heard = True, time.monotonic()
        self._announce(port=port)
        await self._until(
            lambda: all(e.is_done for e in everyone) or any(e.failure for e in everyone)
        )
        if any(each.failure for each in everyone):
            await asyncio.sleep(1)  # for the others that have the same fault

    async def lead(self, server: socket.socket, as_json: bool) -> None:
        total, meeting = self._task.rank.total, self._task.meeting
        serving = await asyncio.start_server(self._hear, sock=server, limit=1 << 24, backlog=total)
        await self._check()
        serving.close()
        entries = report.entries(list(self._members.values()), total, meeting.nodes, self._ending)
        self._announce(status=report.show(entries, total, as_json))


def _open_meeting(task: Task) -> socket.socket:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # one for each rank
    try:
        return _listen(task.meeting.host, task.meeting.port)
    except OSError as error:
        raise JaxSetupError(
            f"rank 0 cannot listen on port {task.meeting.port}: {error.strerror}",
            "run this again, or name a free port in JAX_COORDINATOR_ADDRESS",
        ) from None


async def _run(task: Task, as_json: bool) -> int:
    join_seconds, loop = min(JOIN_SECONDS, task.seconds), asyncio.get_running_loop()
    server = _open_meeting(task) if task.rank.number == 0 else None
    taking_part = asyncio.ensure_future(member.take_part(task, join_seconds))
    leader = _Leader(task, join_seconds)
    # A launcher sends this to all ranks when one has died.
    loop.add_signal_handler(signal.SIGTERM, leader.stop if server else taking_part.cancel)
    if server:
        await leader.lead(server, as_json)
        loop.call_later(10, taking_part.cancel)  # it may be unable to reach its own address
    try:
        status = await taking_part
    except asyncio.CancelledError:
        return 1
    if status is None and task.rank.number == 1:
        report.show([report.without_leader(task.meeting)], task.rank.total, as_json)
    return 1 if status is None else status


def run(task: Task, as_json: bool) -> int:
    """Every rank calls this. Rank 0 prints the report, or rank 1 if rank 0 is lost."""
    status = asyncio.run(_run(task, as_json))
    if status and task.rank.number < 2:
        time.sleep(1)  # srun drops the output that is on its way when a step ends badly
    return status
