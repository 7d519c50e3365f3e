"""The cache of compiled code, on copies of the package."""

import os
import shutil
from pathlib import Path

import pytest

import fastclust
from tests.runtime.processes import COUNT_COMPILES, python

KERNELS = "fastclust/__pycache__/kernels"
UPGRADE = "with open('fastclust/_runtime/jit.py', 'a') as file: file.write('# edited\\n')\n"


def copy_package(folder):
    source = Path(fastclust.__file__).parent
    shutil.copytree(source, folder / "fastclust", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


@pytest.fixture
def install(tmp_path):
    return copy_package(tmp_path / "first")


def compiles(install, before="", **variables):
    variables = {"XDG_CACHE_HOME": install / "home"} | variables
    return int(python(before + COUNT_COMPILES, install, **variables))


def saved(folder):
    return {file for file in folder.rglob("*-*") if file.stat().st_size}


def test_cache_survives_damage_and_notices_edited_helpers(install):
    assert (compiles(install), compiles(install)) == (2, 0)
    first, second = (install / KERNELS).iterdir()
    first.write_bytes(b"")
    second.write_bytes(second.read_bytes()[:-900] + bytes(900))
    assert compiles(install) == 2
    assert compiles(install, UPGRADE) == 2
    assert len(saved(install / KERNELS) - {first, second}) == 2
    assert not first.exists() and not second.exists()


def test_unwritable_install(install):
    # A file where the folder belongs stops even root from writing.
    (install / "fastclust/__pycache__").touch()
    assert compiles(install, XDG_CACHE_HOME=os.devnull) == 2
    assert (compiles(install), compiles(install)) == (2, 0)


def test_a_read_only_install_on_windows(install):
    # There `os.access` ignores access lists, so `tempfile` takes a refusal for a name in use.
    windows = """
import os, sys, tempfile, types
tempfile._os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
refused = []
def refuse(event, arguments):
    if event in ("open", "os.mkdir") and "kernels" + os.sep in str(arguments[0]):
        refused.append(arguments)
        assert len(refused) < 100
        raise PermissionError
sys.addaudithook(refuse)
"""
    assert (compiles(install, windows), compiles(install, windows)) == (2, 0)
    assert len(saved(install / "home")) == 2


@pytest.mark.parametrize("loaded", ["import fastclust", "from fastclust import leaves_list"])
def test_an_upgrade_after_import_neither_reads_nor_writes_the_cache(install, loaded):
    assert compiles(install) == 2
    before = saved(install / KERNELS)
    assert compiles(install, f"{loaded}\n{UPGRADE}") == 2
    assert saved(install / KERNELS) == before
    assert compiles(install) == 2


def test_new_modules_are_not_cached_under_the_old_digest(install):
    first_call = "import fastclust; fastclust.squareform([1.0])\n"
    assert compiles(install, first_call + UPGRADE) == 2
    assert len(saved(install / KERNELS)) == 1


def test_installs_that_share_a_folder_remove_only_what_none_uses(install, tmp_path):
    other, shared = copy_package(tmp_path / "second"), tmp_path / "shared"

    def run(folder, before=""):
        return compiles(folder, before, NUMBA_CACHE_DIR=shared)

    assert (run(install), run(other, UPGRADE), run(install), run(other)) == (2, 2, 0, 0)
    assert run(other, UPGRADE) == 2
    assert len(saved(shared)) == 4
    assert run(install) == 0

    # Files that nothing has read for long go too, but never a file that is not ours.
    (shared / "fastclust/my-notes").write_text("kept")
    for file in shared.rglob("*"):
        os.utime(file, (0, 0))
    assert run(other, UPGRADE) == 2
    assert len(saved(shared)) == 3 and (shared / "fastclust/my-notes").exists()


def test_setting_numba_cache_dir_later_still_finds_the_kernels(install, tmp_path):
    assert compiles(install) == 2
    assert compiles(install, NUMBA_CACHE_DIR=tmp_path / "later") == 0
    assert compiles(install, FASTCLUST_CACHE_DIR=tmp_path / "only") == 2
    assert len(saved(tmp_path / "only")) == 2


@pytest.mark.parametrize("before", ["", "import numba; "])
def test_disabling_the_jit_affects_only_other_code(install, before):
    script = f"""
{before}import os; os.environ["NUMBA_DISABLE_JIT"] = "1"
import fastclust, numba
print(fastclust.pdist([[0, 0], [3, 4]]), numba.njit(lambda: 0).__class__.__name__)
"""
    assert python(script, install, XDG_CACHE_HOME=install) == "[5.] function"
