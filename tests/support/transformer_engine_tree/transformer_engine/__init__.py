"""Loads its core as the real one does, and holds $ROCM_PATH to the ROCm that it was built for."""

import ctypes
import json
import os
from pathlib import Path

HERE = Path(__file__).parent
BUILT = json.loads((HERE / "built.json").read_text())

ctypes.CDLL(next(HERE.rglob("libtransformer_engine.so")), mode=ctypes.RTLD_GLOBAL)
_found = Path(os.environ["ROCM_PATH"], ".info/version").read_text()
assert _found.partition(".")[0] == BUILT["rocm"].partition(".")[0]
