import argparse
import importlib
import os
import sys
import traceback

from . import FAILURE_MARK, trial_names


def _run(name: str, is_whole: bool) -> str:
    trial = importlib.import_module(f"{__package__}.libraries.{name}")
    line = trial.first_step()
    if is_whole:
        trial.the_rest()
    device = importlib.import_module("jax").devices()[0]
    return f"{name.replace('_', '-')}: {line} on {device.device_kind}"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("libraries", nargs="+", choices=trial_names())
    parser.add_argument("--first-step", action="store_true", help="leave out the rest")
    args = parser.parse_args()
    # So that an array can be sharded on a machine with no GPU. JAX 0.5.0 and older do not read
    # JAX_NUM_CPU_DEVICES.
    flags = os.environ.get("XLA_FLAGS", "")
    os.environ["XLA_FLAGS"] = f"{flags} --xla_force_host_platform_device_count=2".lstrip()
    try:
        for name in args.libraries:
            # The line and its end go in one write, so that the lines of MPI ranks do not merge.
            print(_run(name, is_whole=not args.first_step) + "\n", end="", flush=True)
    except Exception as error:
        traceback.print_exc()
        summary = str(error).strip().partition("\n")[0]
        sys.exit(f"{FAILURE_MARK}{type(error).__name__}: {summary}")


main()
