import jax
import numpyro
from numpyro import distributions, infer

from ..problem import Y, require_close, train


def _model() -> None:
    mean = numpyro.sample("mean", distributions.Normal(0, 10))
    with numpyro.plate("rows", len(Y)):
        numpyro.sample("y", distributions.Normal(mean, 0.5), obs=Y[:, 0])


def first_step() -> str:
    start = infer.init_to_value(values={"mean": 3.0})
    guide = infer.autoguide.AutoDelta(_model, init_loc_fn=start)
    svi = infer.SVI(_model, guide, numpyro.optim.Adam(0.2), infer.Trace_ELBO())
    state, compiled = svi.init(jax.random.key(0)), jax.jit(svi.update)

    def step() -> float:
        nonlocal state
        state, loss = compiled(state)
        return float(loss)

    return train(step)


def the_rest() -> None:
    sampler = infer.MCMC(infer.NUTS(_model), num_warmup=100, num_samples=200, progress_bar=False)
    sampler.run(jax.random.key(0))
    require_close(sampler.get_samples()["mean"].mean(), Y.mean(), tolerance=0.1)
