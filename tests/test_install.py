import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_a_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"fastclust/py.typed", "fastclust/cli/report/page.html"} <= set(archive.namelist())
        archive.extractall(tmp_path)
    script = "import fastclust as f; print(f.__file__, f.linkage([1, 2, 3], 'average')[1, 2])"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == [str(tmp_path / "fastclust/__init__.py"), "2.5"]
