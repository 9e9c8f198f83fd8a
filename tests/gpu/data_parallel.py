"""Trains a small Flax network for three steps, with its batch spread over all ranks' GPUs."""

import json
import os

import jax
import numpy as np
import optax
from flax import linen

if "SLURM_STEP_NODELIST" in os.environ:
    jax.distributed.initialize()

mesh = jax.sharding.Mesh(np.array(jax.devices()), ("batch",))
whole = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
by_rows = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("batch"))


def placed(array, sharding):
    return jax.make_array_from_callback(array.shape, sharding, lambda index: array[index])


random = np.random.default_rng(0)
inputs, targets = (random.standard_normal((32, n), "float32") for n in (8, 2))
model, optimiser = linen.Sequential([linen.Dense(16), linen.tanh, linen.Dense(2)]), optax.sgd(0.1)
shapes = jax.eval_shape(lambda: model.init(jax.random.key(0), inputs))
weights = jax.tree.map(lambda s: placed(random.standard_normal(s.shape, "float32"), whole), shapes)


def step(weights, x, y):
    loss, slope = jax.value_and_grad(lambda w: ((model.apply(w, x) - y) ** 2).mean())(weights)
    change, _ = optimiser.update(slope, optimiser.init(weights))
    return optax.apply_updates(weights, change), loss


jax.config.update("jax_default_matmul_precision", "highest")
train, losses = jax.jit(step, out_shardings=whole), []
for _ in range(3):
    weights, loss = train(weights, placed(inputs, by_rows), placed(targets, by_rows))
    losses.append(float(loss))
result = {
    "devices": [device.platform for device in jax.devices()],
    "losses": losses,
    "weights": np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(weights)]).tolist(),
}
print(f"\nresult {json.dumps(result)}", flush=True)
