"""Runs JAX, in a process of its own since a broken GPU stack may crash or hang.

Prints a line of JSON for each check: its name, its status and a message.
"""

import importlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

#: Each of jaxlib's modules with its name for the plugin's kernels, after `_hip` or `_cu`.
KERNELS = {
    "gpu_solver": ("solver",),
    "gpu_linalg": ("_linalg", "da_linalg"),
    "gpu_prng": ("_prng", "da_prng"),
    "gpu_sparse": ("sparse",),
}

#: The computations in order, with the library that each calls. In newer releases XLA compiles a
#: float32 product and a small sum over two GPUs itself, so those alone would prove too little.
COMPUTATIONS: dict[str, dict[str, str]] = {
    "jit": {},
    "matmul": {"rocm": "hipBLASLt or rocBLAS", "cuda": "cuBLAS"},
    "matmul f64": {"rocm": "hipBLASLt or rocBLAS", "cuda": "cuBLAS"},
    "matmul c64": {"rocm": "rocBLAS", "cuda": "cuBLAS"},
    "lu": {"rocm": "rocSOLVER", "cuda": "cuSOLVER"},
    "sparse": {"rocm": "rocSPARSE", "cuda": "cuSPARSE"},
    "fft": {"rocm": "rocFFT", "cuda": "cuFFT"},
    "convolution": {"rocm": "MIOpen", "cuda": "cuDNN"},
    "two-gpu sum": {"rocm": "RCCL", "cuda": "NCCL"},
    "all-gather": {"rocm": "RCCL", "cuda": "NCCL"},
}
ON_TWO_GPUS = ("two-gpu sum", "all-gather")


def report(check: str, status: str, message: str) -> None:
    # In one write, since the libraries' threads print into the same pipe.
    print(f"\n{json.dumps([check, status, message])}\n", end="", flush=True)


def kernels(gpu: str) -> None:
    importlib.import_module("jax")
    lost, seen = [], 0
    for name, endings in KERNELS.items():
        module = vars(importlib.import_module(f"jaxlib.{name}"))
        for key in {("_hip" if gpu == "rocm" else "_cu") + end for end in endings} & set(module):
            seen += 1
            if module[key] is None:
                lost.append(name)
    if lost:
        report("kernels", "failed", f"jaxlib finds no GPU kernels for {', '.join(lost)}")
    else:
        report("kernels", "passed" if seen else "skipped", f"jaxlib found {seen} kernel modules")


def _computations(devices: Sequence[Any]) -> dict[str, Callable[[], tuple[Any, Any]]]:
    """Each returns what JAX computes, and what NumPy does."""
    import jax
    import jax.numpy as jnp
    import jax.scipy.linalg
    import numpy as np

    double = np.random.default_rng(0).standard_normal((32, 32))
    a = double.astype("float32")

    def product(x: Any) -> tuple[Any, Any]:
        return jnp.matmul(x, x), x @ x

    def lu() -> tuple[Any, Any]:
        p, lower, upper = map(np.asarray, jax.scipy.linalg.lu(a))
        return p @ lower @ upper, a

    def tridiagonal() -> tuple[Any, Any]:
        matrix = np.triu(np.tril(a, 1), -1) + 9 * np.eye(32, dtype="float32")
        below, above = np.pad(matrix.diagonal(-1), (1, 0)), np.pad(matrix.diagonal(1), (0, 1))
        solved = jax.lax.linalg.tridiagonal_solve(below, matrix.diagonal(), above, a[:, :2])
        return solved, np.linalg.solve(matrix, a[:, :2])

    def convolution() -> tuple[Any, Any]:
        images, filters = a[:8].reshape(1, 4, 8, 8), a[8:20, :12].reshape(4, 4, 3, 3)
        windows = np.lib.stride_tricks.sliding_window_view(images[0], (4, 3, 3))[0]
        expected = np.einsum("yxcij,ocij->oyx", windows, filters)
        return jax.lax.conv(images, filters, (1, 1), "VALID")[0], expected

    def on_two(function: Callable[[Any], Any]) -> tuple[Any, Any]:
        """Half of the rows on each device, and the whole result on both."""
        mesh = jax.sharding.Mesh(np.array(devices[:2]), ("x",))
        halves = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("x"))
        whole = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
        return jax.jit(function, out_shardings=whole)(jax.device_put(a, halves)), function(a)

    return {
        "jit": lambda: (jax.jit(lambda x: jnp.tanh(x) * 2)(a), np.tanh(a) * 2),
        "matmul": lambda: product(a),
        "matmul f64": lambda: product(double),
        "matmul c64": lambda: product(a + 1j * a.T),
        "lu": lu,
        "sparse": tridiagonal,
        "fft": lambda: (jnp.fft.fft(a), np.fft.fft(a)),
        "convolution": convolution,
        "two-gpu sum": lambda: on_two(lambda x: x.sum(axis=0)),
        "all-gather": lambda: on_two(lambda x: x * 2),
    }


def _verdict(computation: Callable[[], tuple[Any, Any]]) -> tuple[str, str]:
    import numpy as np

    try:
        found, expected = map(np.asarray, computation())
    except Exception as fault:
        return "failed", str(fault) or type(fault).__name__
    error = float(np.abs(found - expected).max())
    tolerance = 1e-9 if expected.dtype == "float64" else 1e-3
    return "passed" if error < tolerance else "failed", f"differs from NumPy by {error:.1e}"


def compute(platform: str, own_gpu: str, names: Sequence[str]) -> None:
    """Run these computations up to the first failure, which may spoil the rest."""
    import jax

    if own_gpu != "all":  # as `jax.distributed.initialize()` does
        jax.config.update("jax_cuda_visible_devices", own_gpu)
        jax.config.update("jax_rocm_visible_devices", own_gpu)
    jax.config.update("jax_default_matmul_precision", "highest")
    jax.config.update("jax_enable_x64", True)
    try:
        devices = jax.devices()
    except RuntimeError as fault:
        report("device", "failed", "\n".join(map(str.strip, str(fault).splitlines())))
        return
    if devices[0].platform != platform:
        report("device", "failed", f"JAX fell back to {devices[0].platform}")
        return
    report("device", "passed", ", ".join(device.device_kind for device in devices))
    computations = _computations(devices)
    for name in names:
        if name in ON_TWO_GPUS and len(devices) < 2:
            report(name, "skipped", "there is one GPU")
            continue
        status, message = _verdict(computations[name])
        report(name, status, message)
        if status == "failed":
            return


if __name__ == "__main__":
    sys.path.pop(0)
    if sys.argv[1] == "kernels":
        kernels(sys.argv[2])
    else:
        compute(sys.argv[2], sys.argv[3], sys.argv[4:])
    os._exit(0)
