"""It runs on as many ranks as it is started with."""

from typing import Any

import jax
import jax.numpy as jnp
import mpi4jax
import numpy as np
from mpi4py import MPI

from ..problem import require_close

_RANK, _SIZE = MPI.COMM_WORLD.Get_rank(), MPI.COMM_WORLD.Get_size()

#: What each rank holds, with one row for each rank.
_HELD = np.arange(_SIZE * _SIZE * 3, dtype=np.float32).reshape(_SIZE, _SIZE, 3)
_MINE = jnp.asarray(_HELD[_RANK])


def _summed(x: Any) -> Any:
    return mpi4jax.allreduce(x, op=MPI.SUM)


def first_step() -> str:
    require_close(jax.jit(_summed)(_MINE), _HELD.sum(axis=0))
    gradient = jax.jit(jax.grad(lambda x: (_summed(x) ** 2).sum()))
    require_close(gradient(_MINE), 2 * _HELD.sum(axis=0))
    return f"rank {_RANK} of {_SIZE} took part in an allreduce and its gradient"


def _check(operation: Any, expected: Any, at_root_only: bool = False) -> None:
    found = jax.jit(operation)(_MINE).block_until_ready()
    if _RANK == 0 or not at_root_only:
        require_close(found, expected)


def _sent_from_the_first(x: Any) -> Any:
    if _RANK == 0:
        mpi4jax.send(x, dest=1)
    elif _RANK == 1:
        x = mpi4jax.recv(x, source=0)
    mpi4jax.barrier()
    return x


def the_rest() -> None:
    before, after = (_RANK - 1) % _SIZE, (_RANK + 1) % _SIZE
    _check(lambda x: mpi4jax.sendrecv(x, x, source=before, dest=after), _HELD[before])
    _check(mpi4jax.alltoall, _HELD[:, _RANK])
    _check(mpi4jax.allgather, _HELD)
    _check(lambda x: mpi4jax.bcast(x, root=0), _HELD[0])
    _check(lambda x: mpi4jax.scan(x, op=MPI.SUM), _HELD[: _RANK + 1].sum(axis=0))
    _check(lambda x: mpi4jax.scatter(x if _RANK == 0 else x[0], root=0), _HELD[0, _RANK])
    _check(lambda x: mpi4jax.gather(x, root=0), _HELD, at_root_only=True)
    _check(lambda x: mpi4jax.reduce(x, op=MPI.MAX, root=0), _HELD[-1], at_root_only=True)
    if _SIZE > 1:
        _check(_sent_from_the_first, _HELD[0] if _RANK == 1 else _MINE)
