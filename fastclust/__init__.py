"""Exact hierarchical clustering: SciPy's answer, faster and at larger sizes.

The public names are listed in `__init__.pyi`. Each is imported when first used, so that importing
the package loads neither Numba nor anything that Numba loads.
"""

import os as _os

import lazy_loader as _lazy_loader

# This notes the state of the package's files, so it has to come before any other of them is read.
from ._runtime import sources as _sources

__version__ = "0.1.0"

if _os.path.isdir(_sources.PACKAGE):
    _load, _, _names = _lazy_loader.attach_stub(__name__, __file__)
else:  # lazy_loader cannot read from a zip file, so it is given a temporary copy of the stub
    from importlib import resources as _resources

    with _resources.as_file(_resources.files(__name__) / "__init__.pyi") as _stub:
        _load, _, _names = _lazy_loader.attach_stub(__name__, str(_stub))

# `import *` and `help` fetch every listed name, and most of the submodules need an extra.
__all__ = sorted(set(_names) - {"distance", "estimators", "plot", "reference"})


def __getattr__(name: str) -> object:
    if name in _names:
        value = globals()[name] = _load(name)  # so that later uses cost a small call nothing
        return value
    message = f"module {__name__!r} has no attribute {name!r}"
    if name in ("_LINKAGE_METHODS", "_EUCLIDEAN_METHODS"):
        message += ". For SciPy's private names, import SciPy and call fastclust.patch_scipy()."
    raise AttributeError(message)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
