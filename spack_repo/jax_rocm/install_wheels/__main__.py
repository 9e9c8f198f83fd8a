import sys

from ..common.collector import collect_less
from .cli import main

collect_less()
sys.exit(main())
