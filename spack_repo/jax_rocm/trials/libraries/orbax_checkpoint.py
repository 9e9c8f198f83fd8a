import tempfile
from pathlib import Path
from typing import Any

import jax
import orbax.checkpoint as ocp
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from ..problem import X, require_close


def saved_and_restored(tree: Any) -> Any:
    blank = jax.tree.map(jax.numpy.zeros_like, tree)
    with tempfile.TemporaryDirectory() as folder, ocp.StandardCheckpointer() as checkpointer:
        checkpointer.save(Path(folder, "saved"), tree)
        checkpointer.wait_until_finished()
        restored = checkpointer.restore(Path(folder, "saved"), blank)
    require_close(restored, tree, tolerance=0)
    return restored


def _sharded() -> Any:
    mesh = Mesh(jax.devices()[:2], ("rows",))
    return jax.device_put(X, NamedSharding(mesh, PartitionSpec("rows")))


def first_step() -> str:
    array = _sharded()
    restored = saved_and_restored({"x": array})["x"]
    if restored.sharding.device_set != array.sharding.device_set:
        raise AssertionError(f"{array.sharding} came back as {restored.sharding}")
    return "saved and restored a checkpoint"


def the_rest() -> None:
    array, options = _sharded(), ocp.CheckpointManagerOptions(max_to_keep=1)
    with tempfile.TemporaryDirectory() as folder:
        with ocp.CheckpointManager(folder, options=options) as manager:
            for step in (1, 2):
                manager.save(step, args=ocp.args.StandardSave({"x": array * step}))
            manager.wait_until_finished()
            like = ocp.args.StandardRestore({"x": array})
            require_close(manager.restore(manager.latest_step(), args=like), {"x": X * 2})
