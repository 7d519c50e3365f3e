"""The tests that ship inside the installed SciPy, run against fastclust.

Each module is loaded afresh, and the public hierarchy names that it imported are swapped for ours.
"""

import importlib.util
import inspect
import warnings

import numpy as np
import pytest
from hypothesis import settings
from scipy._lib._array_api import array_namespace
from scipy.cluster import hierarchy

import fastclust

LEFT_OUT = {
    "test_Heap": "It tests SciPy's private heap, and calls no public function.",
}
PUBLIC = [*hierarchy.__all__, "ClusterWarning"]
THEIRS = {name: getattr(hierarchy, name) for name in PUBLIC}
# SciPy's marks choose among array libraries and threading modes. The others keep their meaning.
KEPT_MARKS = ("parametrize", "skipif", "filterwarnings")


@pytest.fixture
def xp():
    return array_namespace(np.empty(0))


def load(name):
    # From SciPy 1.18, hierarchy is a package with tests of its own.
    home = hierarchy.__name__ if hasattr(hierarchy, "__path__") else "scipy.cluster"
    spec = importlib.util.find_spec(f"{home}.tests.{name}")
    module, profile = importlib.util.module_from_spec(spec), settings.default
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pytest.PytestUnknownMarkWarning)
        spec.loader.exec_module(module)
    # SciPy 1.15's tests import its conftest, which loads a Hypothesis profile of its own.
    if settings.default is not profile:
        settings.register_profile("restored", profile)
        settings.load_profile("restored")
    return module


def redirect(owner, module):
    """Swap the names in a module or class, and in the classes and tests that it defines."""
    for name, value in list(vars(owner).items()):
        if public := [known for known in PUBLIC if value is THEIRS[known]]:
            setattr(owner, name, getattr(fastclust, public[0]))
        elif getattr(value, "__module__", None) == module.__name__:
            if marks := getattr(value, "pytestmark", None):
                value.pytestmark = [mark for mark in marks if mark.name in KEPT_MARKS]
            if inspect.isclass(value):
                redirect(value, module)


def collect(name):
    module = load(name)
    redirect(module, module)
    tests = {k: v for k, v in vars(module).items() if k.startswith(("test_", "Test"))}
    assert len(tests) >= 5, f"SciPy's {name} has changed its layout."
    return {k: v for k, v in tests.items() if k not in LEFT_OUT}


globals().update(collect("test_hierarchy"), **collect("test_disjoint_set"))


@pytest.fixture(autouse=True)
def patched():
    """Some tests look a function up in SciPy's module as they run."""
    with fastclust.patch_scipy():
        yield


def test_the_borrowed_tests_hold_our_functions():
    for test, name in (("test_optimal_leaf_ordering", "linkage"), ("test_init", "DisjointSet")):
        names = inspect.unwrap(globals()[test]).__globals__
        assert names[name] is getattr(fastclust, name)
        assert not any(value is theirs for value in names.values() for theirs in THEIRS.values())
