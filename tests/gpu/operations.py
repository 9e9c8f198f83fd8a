"""What the tier computes. Run by the installed Python, which reads requests from its input.

A request is an operation's name and the seconds that it may take. It runs on the GPU and on the
CPU. The answer is a line of JSON: where the GPU's result lay, and how far it is from the CPU's.
"""

import faulthandler
import json
import os
import sys

import jax
import jax.numpy as jnp
import jax.scipy.linalg
import numpy as np
from jax import lax
from jax.experimental import sparse
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")


def normal(*shape, dtype="float32"):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


SQUARE, SMALL = normal(32, 32), normal(12, 12)
POSITIVE_DEFINITE = SMALL @ SMALL.T + 12 * np.eye(12, dtype="float32")


def product(x):
    return x @ x


def scatter(x):
    return jnp.zeros(8, x.dtype).at[np.arange(32, dtype="int32") % 8].add(x[0]).cumsum()


def tridiagonal_solve(x):
    below, diagonal, above = x[0].at[0].set(0), x[1] + 9, x[2].at[-1].set(0)
    return lax.linalg.tridiagonal_solve(below, diagonal, above, x[:, :2])


def sparse_product(x):
    matrix = sparse.csr_fromdense(jnp.where(x > 0, x, 0), nse=int((SMALL > 0).sum()))
    return sparse.csr_matvec(matrix, x[0])


def loss(weights):
    return jax.nn.log_softmax(jax.nn.gelu(SQUARE @ weights) @ weights)[:, 0].mean()


#: A function and its argument. The signs of a QR's rows and of eigenvectors are arbitrary.
ON_ONE_GPU = {
    "elementwise": (lambda x: jnp.tanh(x) + jnp.exp(x) / jnp.sqrt(1 + x * x) + jnp.sin(x), SQUARE),
    "reductions": (lambda x: x.sum(0) + x.max(1) + x.var(), SQUARE),
    "random": (lambda key: jax.random.normal(key, (256,), "float32"), np.uint32([0, 42])),
    "sort": (lambda x: jnp.sort(x.ravel()), SQUARE),
    "scatter": (scatter, SQUARE),
    "fft": (jnp.fft.fft, SQUARE),
    "lu": (lambda x: jax.scipy.linalg.lu(x)[2], SMALL),
    "cholesky": (jnp.linalg.cholesky, POSITIVE_DEFINITE),
    "qr": (lambda x: abs(jnp.linalg.qr(x)[1]), SMALL),
    "solve": (lambda x: jnp.linalg.solve(x, x[::-1]), POSITIVE_DEFINITE),
    "eigh": (jnp.linalg.eigvalsh, POSITIVE_DEFINITE),
    "svd": (lambda x: jnp.linalg.svd(x, compute_uv=False), SMALL),
    "tridiagonal": (tridiagonal_solve, SMALL),
    "sparse": (sparse_product, SMALL),
    "convolution": (lambda x: lax.conv(x, normal(4, 4, 3, 3), (1, 1), "SAME"), normal(1, 4, 8, 8)),
    "gradient": (jax.grad(loss), SQUARE / 8),
    "matmul-bf16": (product, SQUARE.astype(jnp.bfloat16)),
    "matmul-float32": (product, SQUARE),
    "matmul-float64": (product, normal(32, 32, dtype="float64")),
    "matmul-complex64": (product, SQUARE + 1j * SQUARE.T),
}

#: Each gets half of the rows on either GPU, and leaves its whole result on both.
ON_TWO_GPUS = {
    "all-reduce": (lambda x: x.sum(0), SQUARE),
    "all-gather": (lambda x: x * 2, SQUARE),
}


def compare(name):
    function, argument = {**ON_ONE_GPU, **ON_TWO_GPUS}[name]
    mesh = Mesh(np.array(jax.devices("gpu")[: 2 if name in ON_TWO_GPUS else 1]), ("rows",))
    placed = jax.device_put(argument, NamedSharding(mesh, PartitionSpec("rows")))
    whole = NamedSharding(mesh, PartitionSpec())
    compiled = jax.jit(function, out_shardings=whole).lower(placed).compile()
    copies = compiled(placed).addressable_shards

    expected = jax.jit(function)(jax.device_put(argument, jax.devices("cpu")[0]))
    expected = np.asarray(expected).astype("complex128")
    found = np.array([np.asarray(copy.data).astype("complex128") for copy in copies])
    return {
        "platforms": [copy.device.platform for copy in copies],
        "error": float(abs(found - expected).max() / abs(expected).max()),
        "program": compiled.as_text(),
    }


def main():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # ROCm's libraries print
    for line in sys.stdin:
        name, seconds = line.split()
        faulthandler.dump_traceback_later(int(seconds), exit=True)
        print(json.dumps(compare(name)), file=answers, flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
