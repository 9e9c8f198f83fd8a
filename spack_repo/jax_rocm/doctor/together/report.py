"""Makes one report of all ranks' findings, and names the nodes at fault."""

from __future__ import annotations

import dataclasses
import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...common.lists import consecutive, grouped, unique
from ..finding import FAILED, PASSED, SKIPPED, Finding
from .meeting import LOOPBACK, Meeting, node_name
from .probe import STEPS

_SILENT_SECONDS = 10
_LOOK = "look at that node, and at the launcher's own messages"


@dataclass
class Member:
    """What rank 0 knows of a rank."""

    rank: int
    node: str
    alone: list[Finding] = field(default_factory=list)
    #: The findings of the probe, each with the time of its arrival.
    together: list[tuple[float, Finding]] = field(default_factory=list)
    has_gone_on: bool = False
    has_died: bool = False
    heard: float = 0

    def hear(self, message: dict[str, Any]) -> None:
        """An empty message is a sign of life."""
        self.heard = time.monotonic()
        self.alone += (Finding(**each) for each in message.get("alone", ()))
        if "together" in message:
            self.together.append((self.heard, Finding(**message["together"])))

    @property
    def is_done(self) -> bool:
        return len(self.together) == len(STEPS)

    @property
    def failure(self) -> tuple[float, Finding] | None:
        return next((each for each in self.together if each[1].status == FAILED), None)

    @property
    def has_gpu(self) -> bool:
        """The check of that name says why there is none."""
        return all(each.check != "gpu" for each in self.alone)


class Entry(NamedTuple):
    finding: Finding
    ranks: list[int]
    nodes: list[str]


def _entry(finding: Finding, members: Iterable[Member]) -> Entry:
    members = sorted(members, key=lambda each: each.rank)
    return Entry(finding, [each.rank for each in members], unique(each.node for each in members))


def _merged(pairs: Iterable[tuple[Member, Finding]]) -> Iterator[Entry]:
    """Findings that have passed differ only in paths and digits, so the first speaks for all."""

    def kind(finding: Finding) -> object:
        is_plain = finding.status == PASSED and finding.check != "network"
        return finding.check if is_plain else finding

    for some in grouped((kind(finding), (one, finding)) for one, finding in pairs).values():
        yield _entry(some[0][1], {one.rank: one for one, _ in some}.values())


def _software(one: Member) -> str:
    named = (e for e in one.alone if e.status == PASSED and e.check in ("versions", "rocm"))
    return "; ".join(each.message.partition(" at ")[0] for each in named)


def _differences(members: Sequence[Member]) -> Iterator[Entry]:
    """Compare those that have passed alone. The software that most have counts as right."""
    sound = [e for e in members if e.alone and all(f.status != FAILED for f in e.alone)]
    kinds = sorted(grouped((_software(e), e) for e in sound).values(), key=len, reverse=True)
    for some in kinds[1:]:
        message = f"{_software(some[0])}\nbut rank {kinds[0][0].rank} has {_software(kinds[0][0])}"
        yield _entry(Finding("same", FAILED, message, "give all nodes one JAX and one ROCm"), some)
    if len(kinds) == 1 and len(sound) == len(members) > 1:
        yield _entry(Finding("same", PASSED, "all ranks have the same JAX and ROCm"), sound)
    without = [each for each in sound if not each.has_gpu]
    if without and len(without) < len(sound):
        message = "has no GPU, though other ranks have"
        yield _entry(Finding("own gpu", FAILED, message, "ask for a GPU for each rank"), without)


def can_go_on(members: Sequence[Member]) -> bool:
    found = [each.finding for each in _differences(members)]
    found += (finding for each in members for finding in each.alone)
    return all(each.has_gpu for each in members) and all(each.status != FAILED for each in found)


def _shared_gpus(members: Sequence[Member]) -> list[Entry]:
    firsts = ((one, finding) for one in members for _, finding in one.together[:1])
    gpus = grouped(((one.node, f.message), one) for one, f in firsts if f.status == PASSED)
    cure = "start no more ranks on a node than it has GPUs, and show each rank its own or all"
    return [
        _entry(Finding("own gpu", FAILED, f"they share the GPU at {place}", cure), some)
        for (_, place), some in gpus.items()
        if len(some) > 1
    ]


def _absent(members: Sequence[Member], total: int, nodes: Sequence[str], ending: str) -> Entry:
    seen = {each.node for each in members}
    unseen = [node for node in nodes if node not in seen] if seen <= set(nodes) else []
    cure = f"{_LOOK}; to check this process only, give --alone"
    ranks = sorted(set(range(total)).difference(each.rank for each in members))
    return Entry(Finding("rank", FAILED, f"had not joined {ending}", cure), ranks, unseen)


def _stoppers(members: Sequence[Member], ending: str) -> list[Entry]:
    """One rank's fault makes the others fail or wait too, so this looks for the first cause."""
    if dead := [each for each in members if each.has_died]:
        return [_entry(Finding("rank", FAILED, "died before the check ended", _LOOK), dead)]
    if shared := _shared_gpus(members):
        return shared
    failures = [(*each.failure, each) for each in members if each.failure]
    if not failures and not ending:
        return []
    running = [each for each in members if each.has_gone_on and not each.failure]
    if silent := [each for each in running if time.monotonic() - each.heard > _SILENT_SECONDS]:
        return [_entry(Finding("rank", FAILED, "hangs, and gives no sign of life", _LOOK), silent)]
    if failures:
        _, first, _ = min(failures, key=lambda failure: failure[0])
        return [_entry(first, (one for _, finding, one in failures if finding == first))]
    progress = grouped((len(each.together) + bool(each.alone), each) for each in members)
    step = ("its own checks", *STEPS, "")[min(progress)]
    cure = f"{_LOOK}; if it is only slow, raise --timeout"
    finding = Finding("rank", FAILED, f"had not finished {step} {ending}", cure)
    return [_entry(finding, progress[min(progress)])] if step else []


def entries(members: list[Member], total: int, nodes: Sequence[str], ending: str) -> list[Entry]:
    members.sort(key=lambda each: each.rank)
    found = list(_merged((one, finding) for one in members for finding in one.alone))
    if len(members) < total and ending:
        return [*found, _absent(members, total, nodes, ending)]
    found += _differences(members)
    stoppers = _stoppers(members, ending)
    if not stoppers and not members[0].has_gone_on:
        message = "no arrays were exchanged, for the reasons above"
        return [*found, _entry(Finding(STEPS[1], SKIPPED, message), members)]
    for number, step in enumerate(STEPS):
        results = [(one, f) for one in members for _, f in one.together[number : number + 1]]
        is_blamed = any(each.finding.check == step for each in stoppers)
        if len(results) < total or is_blamed or any(f.status == FAILED for _, f in results):
            break
        if not number:
            message = f"each of the {total} ranks has a GPU of its own"
            results = [(one, Finding(step, PASSED, message)) for one in members]
        found += _merged(results)
    return found + stoppers


def without_leader(meeting: Meeting) -> Entry:
    node = node_name() if meeting.host == LOOPBACK else meeting.host
    message = f"has died, hangs, or cannot be reached at {meeting.host}:{meeting.port}"
    return Entry(Finding("rank", FAILED, message, _LOOK), [0], [node])


def _who(entry: Entry) -> str:
    runs = (f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in consecutive(entry.ranks))
    place = f" on {', '.join(entry.nodes)}" if entry.nodes else ""
    return f"rank{'s' if entry.ranks[1:] else ''} {','.join(runs)}{place}"


def show(found: Sequence[Entry], total: int, as_json: bool) -> int:
    """Print the report, and return the exit status."""
    failed = [each for each in found if each.finding.status == FAILED]
    at_fault = unique(node for each in failed for node in each.nodes)
    if as_json:
        said = {e.finding.check: e.finding.message for e in found if e.finding.status != FAILED}
        chosen = re.search(r" chose ([^,;\n]+)", said.get("network", ""))
        result = {
            "ok": not failed,
            "ranks": total,
            "nodes_at_fault": at_fault,
            "network": chosen[1] if chosen else None,
            "bus_bandwidth": float(said["bandwidth"].split()[0]) if "bandwidth" in said else None,
            "findings": [{**vars(e.finding), "ranks": e.ranks, "nodes": e.nodes} for e in found],
        }
        print(json.dumps(result, indent=1), flush=True)
        return int(bool(failed))
    for each in found:
        who = "" if len(each.ranks) == total else f"{_who(each)}:\n"
        print(dataclasses.replace(each.finding, message=who + each.finding.message))
    verdict = f"failed; at fault: {', '.join(at_fault) or 'see above'}" if failed else "passed"
    print(f"The check of {total} ranks {verdict}", flush=True)
    return int(bool(failed))
