"""Exact hierarchical clustering: SciPy's answer, faster and at larger sizes.

The public names are listed in `__init__.pyi`. Each is imported when first used, so that importing
the package loads neither Numba nor anything that Numba loads.
"""

import importlib as _importlib
import os as _os
import re as _re

from ._runtime import sources as _sources

__version__ = "0.1.0"

# The loader can read from a zip file too.
_stub = __spec__.loader.get_data(_os.path.join(_sources.PACKAGE, "__init__.pyi")).decode()
_HOMES = {name: home for home, name in _re.findall(r"from (\.\S+) import (\w+) as", _stub)}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name in ("distance", "estimators", "plot"):
        return _importlib.import_module(f".{name}", __name__)
    if name not in _HOMES:
        message = f"module {__name__!r} has no attribute {name!r}"
        if name in ("_LINKAGE_METHODS", "_EUCLIDEAN_METHODS"):
            message += ". For SciPy's private names, import SciPy and call fastclust.patch_scipy()."
        raise AttributeError(message)
    value = globals()[name] = getattr(_importlib.import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
