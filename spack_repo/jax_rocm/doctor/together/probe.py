"""Joins `jax.distributed` as a job does, and exchanges arrays.

Takes the coordinator's address and the all-reduce's size in bytes. Prints a finding for each step,
as the doctor's other probe does, and a sign of life every few seconds.
"""

from __future__ import annotations

import ctypes
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...guard import network, soundness
from ...guard.ranks import Rank, own_rank
from ...toolkit.changes import bound_toolkit
from ..finding import FAILED, PASSED, SKIPPED, WARNING
from ..probe import report
from .meeting import LOOPBACK

STEPS = ("own gpu", "all-reduce", "all-gather", "network", "bandwidth")
ALIVE = "alive"

_SECONDS_BETWEEN_SIGNS = 2
_TIMED_ROUNDS = 3

#: The status and the message of a step.
Result = tuple[str, str]


def _show_life() -> None:
    try:
        while True:
            report(ALIVE, PASSED, "")
            time.sleep(_SECONDS_BETWEEN_SIGNS)
    finally:  # the pipe has broken, so this rank's doctor is gone
        os._exit(1)


def _identity(gpu: str, device: Any) -> str:
    """A GPU's number says nothing, since each rank may be shown other GPUs."""
    if gpu == "rocm":
        runtime = ctypes.CDLL(min(soundness.loaded_hip()))
        get_address, get_uuid = runtime.hipDeviceGetPCIBusId, runtime.hipDeviceGetUuid
    else:
        runtime = ctypes.CDLL("libcuda.so.1")
        get_address, get_uuid = runtime.cuDeviceGetPCIBusId, runtime.cuDeviceGetUuid_v2
    address, uuid = ctypes.create_string_buffer(64), ctypes.create_string_buffer(16)
    if get_address(address, len(address), device.local_hardware_id):
        raise RuntimeError(f"the driver does not say where {device} is")
    get_uuid(uuid, device.local_hardware_id)  # the parts of a divided GPU may share an address
    return f"{address.value.decode()} ({uuid.raw.hex()})"


def _network(gpu: str) -> Result:
    path, title = Path(os.environ["NCCL_DEBUG_FILE"]), network.COLLECTIVES[gpu]
    log = path.read_text(errors="replace") if path.exists() else ""
    chosen = re.search(r"Using network (.*\S)", log)
    if not chosen:
        return SKIPPED, f"{title} named none"
    message = f"{title} chose {chosen[1]}"
    if re.search(r"nNodes 1\b", log):
        return PASSED, f"{message}; all ranks are on one node, and need none"
    if chosen[1] != "Socket":
        return PASSED, message
    message += ", which is plain TCP sockets"
    if not network.fast_network():
        return PASSED, message
    bound = bound_toolkit(soundness.gpu_wheels())
    unknown = f"this node has {network.fast_network()}", "NCCL_DEBUG=INFO shows why it is not used"
    cause, cure = network.unused_network(gpu, bound.folders if bound else []) or unknown
    return WARNING, f"{message}\n{cause}\ncure: {cure}"


def _steps(rank: Rank, address: str, size: int) -> Iterator[Result]:
    import jax
    import numpy as np

    listening = address if address.startswith(LOOPBACK) else None
    options = {"coordinator_bind_address": listening, "initialization_timeout": 86400}
    jax.distributed.initialize(address, rank.total, rank.number, [rank.local], **options)
    device, *others = jax.local_devices()
    if others or device.platform != "gpu":
        yield FAILED, f"JAX gave this rank {jax.local_devices()}, in place of one GPU"
    gpu = "rocm" if "rocm" in repr(device).lower() else "cuda"
    yield PASSED, _identity(gpu, device)

    mesh = jax.sharding.Mesh(
        np.array(sorted(jax.devices(), key=lambda d: d.process_index)), ("x",)
    )
    by_rank = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("x"))
    whole = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())

    def spread(row: Any) -> Any:
        own = jax.device_put(row[None], device)
        return jax.make_array_from_single_device_arrays((rank.total, row.size), by_rank, [own])

    def compared(function: Callable[[Any], Any], rows: Any, expected: Any) -> Result:
        """A rank whose peer has died may return its own share, with no error."""
        if np.array_equal(np.asarray(function(rows)), expected):
            return PASSED, "the values are right"
        return FAILED, "the values are wrong"

    # Small whole numbers, so that every order of summing gives the same result.
    pattern = np.resize(np.arange(1, 8, dtype="float32"), size // 4)
    factors = np.arange(rank.total, dtype="float32") % 13 + 1
    rows = spread(pattern * factors[rank.number])
    add = jax.jit(lambda x: x.sum(axis=0), out_shardings=whole)
    yield compared(add, rows, pattern * factors.sum())

    table = np.arange(rank.total * 256, dtype="int32").reshape(rank.total, -1)
    yield compared(jax.jit(lambda x: x, out_shardings=whole), spread(table[rank.number]), table)
    yield _network(gpu)

    start = time.perf_counter()
    for _ in range(_TIMED_ROUNDS):
        add(rows).block_until_ready()
    seconds = (time.perf_counter() - start) / _TIMED_ROUNDS
    # As rccl-tests defines it: what each link must carry, whatever the number of ranks.
    bandwidth = 2 * (rank.total - 1) / rank.total * size / seconds / 1e9
    yield PASSED, f"{bandwidth:.4g} GB/s of bus bandwidth, in an all-reduce of {size >> 20} MiB"


def main() -> None:
    life, rank = threading.Thread(target=_show_life), own_rank()
    life.start()
    assert rank
    results = _steps(rank, sys.argv[1], int(sys.argv[2]))
    for step in STEPS:
        try:
            status, message = next(results)
        except Exception as error:
            status, message = FAILED, str(error) or type(error).__name__
        report(step, status, message)
        if status == FAILED:
            break
    life.join()  # JAX would end the other ranks if this one left before them


if __name__ == "__main__":
    main()
