"""Where the ranks meet, and what they say there."""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import re
import subprocess
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...common import JaxSetupError
from ...guard.ranks import Rank

#: A rank that has not come by then is taken to have died at its start.
JOIN_SECONDS = 120

LOOPBACK = "127.0.0.1"

_ADDRESS = "JAX_COORDINATOR_ADDRESS"

#: What is the same in all ranks of one launch, and differs between two.
_LAUNCH = {
    "Open MPI": ("PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid"),
    "MPICH": ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"),
    "Flux": ("FLUX_JOB_ID",),
    "Slurm": ("SLURM_JOB_ID", "SLURM_STEP_ID"),
}

#: Linux hands out none of these by itself.
_PORTS = range(61000, 65536)


class Meeting(NamedTuple):
    host: str
    port: int
    launch: str
    #: All of the launch's nodes, where the launcher says.
    nodes: list[str]


def node_name() -> str:
    return os.environ.get("SLURMD_NODENAME") or os.uname().nodename


def expanded(hosts: str) -> list[str]:
    """Read a list of Slurm's or Flux's, such as `nid[008-010,017],login1`."""
    found = []
    for entry in re.findall(r"(?:[^,\[\s]|\[[^\]]*\])+", hosts):
        match = re.fullmatch(r"(.*?)\[([0-9]+(?:[-,][0-9]+)*)\](.*)", entry)
        if not match:
            found.append(entry)
            continue
        for part in match[2].split(","):
            first, _, last = part.partition("-")
            for number in range(int(first), int(last or first) + 1):
                found += expanded(f"{match[1]}{number:0{len(first)}}{match[3]}")
    return found


def _nodes(rank: Rank, env: Mapping[str, str]) -> list[str]:
    if rank.launcher == "Slurm":
        return expanded(env["SLURM_STEP_NODELIST"])
    if rank.launcher == "Flux" and rank.has_other_nodes:
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            command = ["flux", "jobs", "--no-header", "--format={nodelist}", env["FLUX_JOB_ID"]]
            return expanded(subprocess.check_output(command, text=True, timeout=JOIN_SECONDS))
    return []


def _mpiruns_first_node(env: Mapping[str, str]) -> list[str]:
    """It starts rank 0 on the job's first node, or with no scheduler on its own."""
    nodes = expanded(env.get("SLURM_JOB_NODELIST", ""))
    with contextlib.suppress(OSError):
        nodes += Path(env.get("PBS_NODEFILE", "")).read_text().split()
    return nodes + re.findall(r"tcp://([^,:]+)", env.get("OMPI_MCA_orte_hnp_uri", ""))


def find(rank: Rank, env: Mapping[str, str] = os.environ) -> Meeting:
    launch = " ".join(env.get(name, "") for name in _LAUNCH[rank.launcher])
    nodes, given = _nodes(rank, env), env.get(_ADDRESS, "").strip()
    cure = f"set {_ADDRESS} to rank 0's node and a free port, as in node1:61234"
    if given:
        host, _, port = given.rpartition(":")
        if not host or not port.isdecimal() or not 0 < int(port) < 65536:
            raise JaxSetupError(f"{_ADDRESS}={given} is no address", cure)
        return Meeting(host.strip("[]"), int(port), launch, nodes)
    hosts = nodes or _mpiruns_first_node(env) if rank.has_other_nodes else [LOOPBACK]
    if not hosts:
        raise JaxSetupError(f"{rank.launcher} does not say on which node rank 0 runs", cure)
    return Meeting(hosts[0], _PORTS[zlib.crc32(launch.encode()) % len(_PORTS)], launch, nodes)


def send(writer: asyncio.StreamWriter, **message: object) -> None:
    if not writer.is_closing():
        writer.write(f"{json.dumps(message)}\n".encode())
