from typing import Any

import flax
import jax
import optax
from flax import linen, nnx

from ...common.ranges import within
from ..problem import X, require_close, squared_error, train
from .optax import descend
from .orbax_checkpoint import saved_and_restored

#: Each row of X, as a sequence of two steps.
_SEQUENCES = X[:, :, None]


def _train(model: Any, predict: Any) -> str:
    def update(model: Any, optimizer: Any) -> Any:
        loss, gradient = nnx.value_and_grad(lambda model: squared_error(predict(model)))(model)
        if within(flax.__version__, ":0.10"):
            optimizer.update(gradient)
        else:
            optimizer.update(model, gradient)
        return loss

    optimizer, compiled = nnx.Optimizer(model, optax.adam(0.02), wrt=nnx.Param), nnx.jit(update)
    return train(lambda: compiled(model, optimizer))


def _network(seed: int) -> Any:
    rngs = nnx.Rngs(seed)
    return nnx.Sequential(nnx.Linear(2, 8, rngs=rngs), nnx.relu, nnx.Linear(8, 1, rngs=rngs))


def first_step() -> str:
    model, another = _network(seed=0), _network(seed=1)
    line = _train(model, lambda model: model(X))
    nnx.update(another, saved_and_restored(nnx.state(model)))
    require_close(another(X), model(X))
    return line


def the_rest() -> None:
    rnn = nnx.RNN(nnx.GRUCell(1, 4, rngs=nnx.Rngs(0)))
    _train(rnn, lambda rnn: rnn(_SEQUENCES)[:, -1].sum(axis=1, keepdims=True))

    layers = [linen.RNN(linen.LSTMCell(4)), lambda x: x[:, -1], linen.remat(linen.Dense)(1)]
    model = linen.Sequential(layers)
    parameters = model.init(jax.random.key(0), _SEQUENCES)
    descend(optax.adam(0.05), lambda p: squared_error(model.apply(p, _SEQUENCES)), parameters)
