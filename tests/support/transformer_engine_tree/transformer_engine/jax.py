import importlib.util

import jax

from . import HERE

_path = next(HERE.rglob("transformer_engine_jax*.so"))
_spec = importlib.util.spec_from_file_location("transformer_engine_jax", _path)
_extension = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_extension)
jax.ffi.register_ffi_target("twice", _extension.twice(), platform="cpu")


def twice(x):
    return jax.ffi.ffi_call("twice", jax.ShapeDtypeStruct(x.shape, x.dtype))(x)
