"""The designs. Each file here defines one, and is found by being here."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Literal

from gyges._design.designs.base import DESIGNS as DESIGNS
from gyges._design.designs.base import Design as Design

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

if TYPE_CHECKING:
    DesignName = str
else:
    DesignName = Literal[tuple(sorted(DESIGNS))]
