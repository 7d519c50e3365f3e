"""The wheel with compiled kernels, built as `make wheel` builds it but with only a few of them."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import numba
import pytest
from numba.core.codegen import get_host_cpu_features

from fastclust._runtime.processors import SHIPPED, Processor, shipped_for

ROOT = Path(__file__).parent.parent
V4_VNNI, V4, V3 = SHIPPED
CALL = """
import fastclust
from fastclust._runtime import cache
compiled = []
cache.on_compile.append(compiled.append)
print(fastclust.pdist([[0, 0], [3, 4]]), len(compiled))
"""
RECORD = """
from pathlib import Path
from tools.kernels import ship, signatures_in_use
ship(signatures_in_use(), Path({!r}))
"""
builds_here = pytest.mark.skipif(
    sysconfig.get_platform() != "linux-x86_64"
    or not shipped_for(Processor("", get_host_cpu_features())),
    reason="No kernels are shipped for this machine.",
)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    kernels, folder = tmp_path_factory.mktemp("kernels"), tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-c", CALL + RECORD.format(str(kernels))], cwd=ROOT, check=True)
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    variables = os.environ | {"FASTCLUST_KERNELS": str(kernels)}
    subprocess.run(command, cwd=ROOT, env=variables, check=True)
    [built] = folder.iterdir()
    return built


@pytest.fixture
def first_call(wheel, tmp_path):
    """Runs in a new environment that has the wheel, and borrows only the libraries it needs."""
    home = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    install = "-m", "pip", "--python", home / "bin/python", "install", "--no-deps", "--no-index"
    subprocess.run([sys.executable, *install, "--quiet", wheel], check=True)
    [packages] = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(str(Path(numba.__file__).parent.parent))

    def run(**variables):
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        variables |= {"FASTCLUST_CACHE_DIR": str(tmp_path / "cache")}
        command = [home / "bin/python", "-c", CALL]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).strip()

    run.package = packages / "fastclust"
    return run


@builds_here
def test_it_is_tagged_and_names_no_path_of_this_machine(wheel):
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    assert wheel.name.endswith(f"-{python}-{python}-manylinux_2_17_x86_64.whl")
    with zipfile.ZipFile(wheel) as archive:
        kernels = [archive.read(name) for name in archive.namelist() if "shipped-kernels" in name]
    assert len(kernels) == 3 * len(SHIPPED)
    assert not any(str(ROOT).encode() in kernel for kernel in kernels)


@builds_here
def test_the_first_call_compiles_only_where_nothing_matches(first_call):
    assert first_call() == first_call(NUMBA_CPU_NAME="x86-64-v3", NUMBA_CPU_FEATURES="") == "[5.] 0"
    assert first_call(NUMBA_CPU_NAME="generic") == first_call(NUMBA_BOUNDSCHECK="1") == "[5.] 3"
    for file in (first_call.package / "shipped-kernels").glob("*-fill-*"):
        file.write_bytes(file.read_bytes()[:-9])
    assert first_call() == "[5.] 1"
    with (first_call.package / "_runtime/simd.py").open("a") as file:
        file.write("# edited\n")
    assert first_call() == "[5.] 3"


@pytest.mark.parametrize(
    ("processor", "level"),
    [
        *((level, level) for level in SHIPPED),
        (Processor("znver5", ",".join(f"+{f}" for f in V4_VNNI.abilities)), V4_VNNI),
        (Processor("x86-64-v4", "-avx512bw"), V3),
        (Processor("x86-64-v3", "+avx512vnni"), None),
        (Processor("x86-64-v3", "-fma"), None),
        (Processor("neoverse-v2", "+neon,+sve"), None),
    ],
)
def test_a_processor_gets_only_what_it_can_run_and_mix_with_its_own(processor, level):
    assert shipped_for(processor) == level
