"""Run by an installed JAX that is bound to a mock ROCm: takes the GPU path as far as compiling."""

import importlib
import json
import os
import pkgutil
import re

import jax
import jax_plugins
from jax._src import hardware_utils
from jaxlib import gpu_solver

# The plugin does not load at all where the kernel driver shows no GPU.
hardware_utils.num_available_amd_gpus = lambda *args, **kwargs: 1
for _, name, _ in pkgutil.iter_modules(jax_plugins.__path__):
    importlib.import_module(f"jax_plugins.{name}").count_amd_gpus = lambda *args, **kw: 1

device = jax.devices()[0]
# tan needs ROCm's bitcode, which later releases have built in and the mock has not.
function = jax.numpy.tan if jax.__version_info__ >= (0, 9, 1) else jax.numpy.negative
jax.jit(lambda x: function(x) * 2).lower(jax.ShapeDtypeStruct((1024,), "f4")).compile()
with open("/proc/self/maps") as maps:
    mapped = sorted(set(re.findall(r"/.*(?:libamdhip64|librccl).*", maps.read())))
result = {
    "jax": jax.__version__,
    "device": repr(device),
    "solver": getattr(gpu_solver._hipsolver, "__name__", None),
    "mapped": mapped,
}
print(json.dumps(result), flush=True)
os._exit(0)  # the mock cannot serve the runtime's shutdown
