"""Every public name says what it takes and returns, and shows an example.

`test_docs.py` runs the examples.
"""

import dataclasses
import inspect
import re
from typing import Any

import pytest

from docs.sphinx import public
from fastclust._runtime.arrays import FloatArray, Floats, as_floats

EXPORTS, RESULTS = public.exports(), public.results()
CLASSES = {name: value for name, value in (EXPORTS | RESULTS).items() if inspect.isclass(value)}
METHODS = {
    f"{owner}.{name}": method
    for owner, cls in CLASSES.items()
    for name, method in public.methods(cls).items()
}
CALLED = EXPORTS | METHODS
FUNCTIONS = {name: value for name, value in CALLED.items() if not inspect.isclass(value)}
DATACLASSES = {name: cls for name, cls in CLASSES.items() if dataclasses.is_dataclass(cls)}


def each(values):
    return pytest.mark.parametrize("value", values.values(), ids=values.keys())


def sections(value):
    """The text under each heading of a numpydoc docstring."""
    # A class must have a docstring of its own, but a method may keep the one that it overrides.
    text = value.__doc__ if inspect.isclass(value) else inspect.getdoc(value)
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(text or ""), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


def described(value, *headings):
    """The names under these headings that are followed by an indented description."""
    text = "\n".join(sections(value).get(heading, "") for heading in headings)
    entries = re.findall(r"^([^\s:][^:\n]*)(?::.*)?\n +\S", text, flags=re.MULTILINE)
    return {name.strip(" *\\") for entry in entries for name in entry.split(",")}


def parameters(value):
    if inspect.isclass(value):
        if not inspect.isfunction(value.__init__):  # A warning takes what Python's own do.
            return set()
        value = value.__init__
    return set(inspect.signature(value).parameters) - {"self"}


def test_the_search_reaches_every_kind_of_name():
    names = {"linkage", "plot.scree", "estimators.FeatureAgglomeration", "DisjointSet.merge"}
    assert {f"fastclust.{name}" for name in names} <= CALLED.keys()
    assert {"PCA", "Hclust", "Table"} <= {cls.__name__ for cls in RESULTS.values()}


def test_any_is_seen_through_aliases_and_strings():
    owner = as_floats  # Its module imports Any.
    assert Any in public.types_in(tuple[int, Floats | None], owner)
    assert Any in public.types_in("list[Any]", owner)
    assert Any not in public.types_in(tuple[int, FloatArray | None], owner)


@each(CALLED)
def test_the_parameters_are_those_documented(value):
    if dataclasses.is_dataclass(value):
        assert parameters(value) <= described(value, "Parameters", "Attributes")
        return
    taken, documented = parameters(value), described(value, "Parameters", "Other Parameters")
    assert taken <= documented
    # Only keywords that are passed on may be documented without being in the signature.
    assert documented <= taken or inspect.getfullargspec(value).varkw


@each(FUNCTIONS)
def test_the_result_is_documented(value):
    returned = inspect.signature(value).return_annotation
    assert returned is not inspect.Signature.empty
    assert returned in (None, "None") or sections(value).get("Returns", "").strip()


@each(EXPORTS)
def test_there_is_an_example(value):
    assert ">>> " in sections(value).get("Examples", "")


@each(FUNCTIONS | DATACLASSES)
def test_no_result_is_typed_any(value):
    assert Any not in public.outputs(value)


@each(DATACLASSES)
def test_the_fields_of_results_are_documented(value):
    fields = {field.name for field in dataclasses.fields(value) if not field.name.startswith("_")}
    assert fields <= described(value, "Attributes", "Parameters")
