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


def every_bit(dtype):
    limits = np.iinfo(dtype)
    return np.random.default_rng(0).integers(limits.min, limits.max, (3, 256), dtype, True)


def integers(x):
    a, b, c = x
    by = b & 7
    extremes = [x.min(0), x.max(0), jnp.clip(a, 3, 100), jnp.where(a < b, c, a)]
    bits = [a << by, a >> by, lax.clz(a), lax.population_count(a)]
    results = [a * b + c, a - b, a // (by + 1), a.astype("float16") / 4, *extremes, *bits]
    return jnp.stack([result.astype("float32") for result in results])


def small_floats(x):
    """Each result is rounded once, so no compiler's choice of precision can change it."""
    a, b, c = x
    results = [a + b, a * b, x.min(0), x.max(0), jnp.where(a < b, c, -a), jnp.floor(a * 8)]
    return jnp.stack([*results, (c * 8).astype("int16").astype(x.dtype)])


def rounding(x):
    rounded = [way(x) for way in (jnp.floor, jnp.ceil, jnp.trunc, jnp.rint, lax.round)]
    whole = [x.astype(dtype) for dtype in ("int8", "uint8", "int16", "int32", "int64")]
    return jnp.stack([result.astype("float64") for result in rounded + whole])


def through_float8(x):
    types = (jnp.float8_e4m3fn, jnp.float8_e5m2, jnp.float8_e4m3fnuz, jnp.float8_e5m2fnuz)
    narrow = lax.optimization_barrier([x.astype(dtype) for dtype in types])
    return jnp.stack([values.astype(x.dtype) for values in narrow])


def small_products(x):
    wide = "int32" if x.dtype == "int8" else "float32"
    products = [jnp.dot(x[:n, :n], x[-n:, -n:], preferred_element_type=wide) for n in (4, 16)]
    return jnp.concatenate([result.ravel() for result in products])


#: With ties, and with values that 8 bits cannot hold.
QUARTERS = np.arange(-1200, 1200, 3) / 4
WHOLE = np.rint(4 * normal(20, 20))

#: The GPU must give these to the last bit.
EXACT = {
    **{name: (integers, every_bit(name)) for name in ("int8", "uint8", "int16", "uint16")},
    "float16": (small_floats, normal(3, 256, dtype="float16")),
    "bfloat16": (small_floats, normal(3, 256, dtype=jnp.bfloat16)),
    "float8": (through_float8, (8 * normal(256)) ** 3 / 256),
    **{f"round-float{n}": (rounding, QUARTERS.astype(f"float{n}")) for n in (16, 32, 64)},
    "small-matmul-int8": (small_products, WHOLE.astype("int8")),
    "small-matmul-float16": (small_products, WHOLE.astype("float16")),
}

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
    function, argument = {**EXACT, **ON_ONE_GPU, **ON_TWO_GPUS}[name]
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
