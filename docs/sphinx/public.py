"""What is public, found from the package itself. The API reference and its test both ask here."""

import builtins
import dataclasses
import importlib
import inspect
import pkgutil
import sys
import typing

import numpy as np

import fastclust

COMMANDS = {"cli", "precompile"}  # These are run from a shell, not imported.


def modules():
    """The package and its public submodules."""
    names = [module.name for module in pkgutil.iter_modules(fastclust.__path__)]
    public = [name for name in names if not name.startswith("_") and name not in COMMANDS]
    return [fastclust, *(importlib.import_module(f"fastclust.{name}") for name in public)]


def exports():
    """Every public function and class, by the name under which users reach it."""
    found = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in modules()
        for name in module.__all__
    }
    return {name: value for name, value in found.items() if callable(value)}


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("fastclust.")


def methods(cls):
    """The public methods of a class, except those that it inherits from another library."""
    members = inspect.getmembers(cls, inspect.isfunction)
    return {name: value for name, value in members if not name.startswith("_") and is_ours(value)}


class _Namespace(dict):
    def __missing__(self, name):
        # Names that are imported only for type checkers do not exist at run time.
        return getattr(builtins, name, object)


def types_in(annotation, owner):
    """The types that an annotation of `owner` mentions, with aliases and strings resolved."""
    if isinstance(annotation, typing.ForwardRef):
        annotation = annotation.__forward_arg__
    if isinstance(annotation, str):
        annotation = eval(annotation, {}, _Namespace(vars(sys.modules[owner.__module__])))
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    yield origin or annotation
    if origin is not typing.Literal:
        # NumPy itself spells an array's shape with Any, so only the dtype counts.
        for part in parts[1:] if origin is np.ndarray else parts:
            yield from types_in(part, owner)


def outputs(value):
    """The types that a function returns, or that a class holds in fields and properties."""
    if not inspect.isclass(value):
        return list(types_in(inspect.signature(value).return_annotation, value))
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    found = [kind for field in fields for kind in types_in(field.type, value)]
    for name, member in vars(value).items():
        if isinstance(member, property) and not name.startswith("_"):
            found += outputs(member.fget)
    return found


def results():
    """The classes that users get back but never import, by their full names."""
    exported, found = list(exports().values()), {}
    pending = exported.copy()
    while pending:
        value = pending.pop()
        if inspect.isclass(value):
            pending += methods(value).values()
        for kind in outputs(value):
            is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
            if is_record and is_ours(kind) and kind not in [*exported, *found.values()]:
                found[f"{kind.__module__}.{kind.__name__}"] = kind
                pending.append(kind)
    return found
