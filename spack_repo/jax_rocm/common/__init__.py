"""What every layer may use. It knows no release table, no ROCm on disk and no Spack."""

from .errors import JaxSetupError
from .messages import progress

__all__ = ["JaxSetupError", "progress"]
