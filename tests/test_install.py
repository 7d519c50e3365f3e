import email
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numba
import pytest
from packaging.requirements import Requirement

from tests.runtime.processes import COUNT_COMPILES, python

ROOT = Path(__file__).parent.parent


def build(target, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder]
    subprocess.run(command, cwd=source, check=True)
    [built] = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    with tarfile.open(build("sdist", ROOT, tmp_path_factory.mktemp("built"))) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def wheel(sdist, tmp_path_factory):
    return build("wheel", sdist, tmp_path_factory.mktemp("built"))


@pytest.fixture
def metadata(sdist):
    return email.message_from_string((sdist / "PKG-INFO").read_text("utf-8"))


def test_a_wheel_works_outside_the_checkout(wheel, tmp_path):
    assert wheel.name.endswith("-py3-none-any.whl")  # an install from source compiles nothing
    with zipfile.ZipFile(wheel) as archive:
        assert {"fastclust/py.typed", "fastclust/cli/report/templates/page.html"} <= set(
            archive.namelist()
        )
        archive.extractall(tmp_path)
    script = "import fastclust as f; print(f.__file__, f.linkage([1, 2, 3], 'average')[1, 2])"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == [str(tmp_path / "fastclust/__init__.py"), "2.5"]


def test_a_zipped_package_works_and_is_cached(wheel, tmp_path):
    script = COUNT_COMPILES + "assert '.whl' in fastclust.__file__"
    variables = {"PYTHONPATH": str(wheel), "XDG_CACHE_HOME": str(tmp_path)}
    assert [python(script, tmp_path, **variables) for _ in range(2)] == ["2", "0"]


def test_the_public_names_need_no_extra():
    script = """
import inspect, sys
sys.modules.update(dict.fromkeys(["matplotlib", "sklearn", "hypothesis", "pandas"]))
from fastclust import *
import fastclust
inspect.getmembers(fastclust)
set_link_color_palette(["teal"])
print(dendrogram([[1, 2, 1, 2], [3, 0, 4, 3]], no_plot=True)["color_list"])
"""
    assert python(script) == "['teal', 'C0']"


def test_submodules_are_attributes():
    script = "import fastclust as f; print(f.plot.__name__, f.estimators.__name__)"
    assert python(script) == "fastclust.plot fastclust.estimators"


def test_the_files_are_noted_before_any_other_is_read():
    script = "import fastclust, sys; print(*sorted(m for m in sys.modules if 'fastclust.' in m))"
    assert python(script) == "fastclust._runtime fastclust._runtime.sources"


@pytest.mark.parametrize(("library", "home"), [("matplotlib", "plot"), ("sklearn", "estimators")])
def test_only_one_folder_requires_each_library(library, home):
    """The import contracts cannot see a module that is named in a string."""
    package = ROOT / "fastclust"
    users = [f for f in package.rglob("*.py") if f'require("{library}' in f.read_text("utf-8")]
    assert {file.relative_to(package).parts[0] for file in users} == {home}


def test_the_sdist_leaves_out_the_ceramics(sdist):
    files = [file for file in sdist.rglob("*") if file.is_file()]
    assert [f.name for f in files if f.suffix in (".csv", ".json", ".png")] == ["scaling.png"]


def test_the_description_needs_no_other_file(metadata):
    description = metadata.get_payload()
    assert metadata["Description-Content-Type"] == "text/markdown"
    assert "Moving to fastclust (`docs/migrating.md`)" in description
    assert re.findall(r"\]\((?!https?:)|\]: |<img|<a ", description) == []


def test_numba_is_capped(metadata):
    needs = map(Requirement, metadata.get_all("Requires-Dist"))
    [allowed] = [need.specifier for need in needs if need.name == "numba"]
    assert numba.__version__ in allowed
    assert any(bound.operator == "<" for bound in allowed)
