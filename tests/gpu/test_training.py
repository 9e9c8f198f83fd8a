"""One command gives Flax, Optax and Orbax, and they train and save on the GPU."""

import re

from spack_jax import ROOT
from support import run


def trial(stack, gpus, *arguments):
    command = stack.command("python", "-B", "-m", "spack_repo.jax_rocm.trials", *arguments)
    return run(*command, env=stack.environment(gpus), cwd=ROOT).stdout


def assert_it_trained_on_the_gpu(output):
    ((first, last, device),) = re.findall(
        r"flax: the loss fell from (\S+) to (\S+) .* on (.+)", output
    )
    assert float(last) < float(first) / 2
    assert device != "cpu"


def test_the_install_ends_with_a_training_step(stack):
    assert_it_trained_on_the_gpu(stack.output)


def test_an_nnx_model_learns_and_its_checkpoint_restores(stack):
    """The trial fails unless the restored model answers as the trained one. It has RNNs too."""
    assert_it_trained_on_the_gpu(trial(stack, 1, "flax"))


def test_a_checkpoint_that_is_sharded_over_two_gpus(stack):
    said = trial(stack, 2, "orbax_checkpoint")
    assert "saved and restored a checkpoint" in said
    assert "on cpu" not in said
