"""Runs JAX, in a process of its own since a broken GPU stack may crash or hang.

Prints a line of JSON for each check: its name, its status and a message.
"""

import importlib
import json
import os
import sys
from typing import Any, Callable

#: Each of jaxlib's modules with its name for the plugin's kernels, after `_hip` or `_cu`.
KERNELS = {
    "gpu_solver": ("solver",),
    "gpu_linalg": ("_linalg", "da_linalg"),
    "gpu_prng": ("_prng", "da_prng"),
    "gpu_sparse": ("sparse",),
}


def report(check: str, status: str, message: str) -> None:
    print("\n" + json.dumps([check, status, message]), flush=True)


def kernels(gpu: str) -> None:
    importlib.import_module("jax")
    lost, seen = [], 0
    for name, endings in KERNELS.items():
        module = vars(importlib.import_module(f"jaxlib.{name}"))
        for key in {("_hip" if gpu == "rocm" else "_cu") + end for end in endings} & set(module):
            seen += 1
            lost += [name] * (module[key] is None)
    if lost:
        report("kernels", "failed", f"jaxlib finds no GPU kernels for {', '.join(lost)}")
    else:
        report("kernels", "passed" if seen else "skipped", f"jaxlib found {seen} kernel modules")


def compute(platform: str) -> None:
    import jax
    import jax.scipy.linalg
    import numpy as np

    jax.config.update("jax_default_matmul_precision", "highest")
    devices = jax.devices()
    if devices[0].platform != platform:
        report("device", "failed", f"JAX fell back to {devices[0].platform}")
        return
    report("device", "passed", ", ".join(device.device_kind for device in devices))
    jnp, a = jax.numpy, np.random.default_rng(0).standard_normal((64, 64)).astype("float32")

    def lu() -> Any:
        p, lower, upper = map(np.asarray, jax.scipy.linalg.lu(a))
        return p @ lower @ upper

    def two_gpu_sum() -> Any:
        mesh = jax.sharding.Mesh(np.array(devices[:2]), ("x",))
        halves = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("x"))
        return jax.jit(lambda x: x.sum(axis=0))(jax.device_put(a, halves))

    cases: dict[str, tuple[Callable[[], Any], Any]] = {
        "jit": (lambda: jax.jit(lambda x: jnp.tanh(x) * 2)(a), np.tanh(a) * 2),
        "matmul": (lambda: jnp.matmul(a, a), a @ a),
        "lu": (lu, a),
        "fft": (lambda: jnp.fft.fft(a), np.fft.fft(a)),
        "convolution": (lambda: jnp.convolve(a[0], a[1, :5]), np.convolve(a[0], a[1, :5])),
        "two-gpu sum": (two_gpu_sum, a.sum(axis=0)),
    }
    for name, (run, expected) in cases.items():
        if run is two_gpu_sum and len(devices) < 2:
            report(name, "skipped", "there is one GPU")
            continue
        try:
            error = float(np.abs(np.asarray(run()) - expected).max())
        except Exception as fault:
            report(name, "failed", str(fault)[:500])
        else:
            report(
                name, "passed" if error < 1e-3 else "failed", f"differs from NumPy by {error:.1e}"
            )


if __name__ == "__main__":
    sys.path.pop(0)
    {"kernels": kernels, "compute": compute}[sys.argv[1]](sys.argv[2])
    os._exit(0)
