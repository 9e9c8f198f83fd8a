"""This process's place among those that a launcher started."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple


class Rank(NamedTuple):
    launcher: str
    number: int
    total: int
    #: Its number among the ranks of its node.
    local: int
    has_other_nodes: bool


#: The variables for the rank, the number of ranks and the local rank. One launcher may run inside
#: another's job, so an inner one comes first.
_LAUNCHERS = {
    "Open MPI": ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
    "MPICH": ("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
    "Flux": ("FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID"),
    "Slurm": ("SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"),
}
_RANKS_ON_THIS_NODE = {"Open MPI": "OMPI_COMM_WORLD_LOCAL_SIZE", "MPICH": "MPI_LOCALNRANKS"}
_NODES = {"Flux": "FLUX_JOB_NNODES", "Slurm": "SLURM_STEP_NUM_NODES"}


def _has_other_nodes(launcher: str, total: int, env: Mapping[str, str]) -> bool:
    if launcher in _NODES:
        return env.get(_NODES[launcher], "1") != "1"
    return env.get(_RANKS_ON_THIS_NODE[launcher], str(total)) != str(total)


def own_rank(env: Mapping[str, str] = os.environ) -> Rank | None:
    for launcher, names in _LAUNCHERS.items():
        values = [env.get(name, "") for name in names]
        # A batch script has Slurm's three too, though it runs alone.
        is_batch = launcher == "Slurm" and "SLURM_STEP_NODELIST" not in env
        if all(map(str.isdecimal, values)) and not is_batch:
            number, total, local = map(int, values)
            return Rank(launcher, number, total, local, _has_other_nodes(launcher, total, env))
    return None
