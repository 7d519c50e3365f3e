"""Exact hierarchical clustering: SciPy's answer, faster and at larger sizes.

The public names are listed in `__init__.pyi`. Each is imported when first used, so that importing
the package loads neither Numba nor anything that Numba loads.
"""

import importlib as _importlib
import os as _os
import re as _re

__version__ = "0.1.0"

with open(_os.path.join(_os.path.dirname(__file__), "__init__.pyi"), encoding="utf-8") as _stub:
    _HOMES = {name: home for home, name in _re.findall(r"from (\S+) import (\w+) as", _stub.read())}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name in ("plot", "estimators"):
        return _importlib.import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(_importlib.import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
