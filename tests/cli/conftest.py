import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from fastclust.cli import report
from fastclust.cli.commands import program
from fastclust.cli.report.figures import Image
from fastclust.plot._canvas import without_pyplot

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A scratch working folder that holds examples/."""
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder):
    """Run a command line that must succeed."""

    def invoke(line):
        result = CliRunner().invoke(program, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    return invoke


@pytest.fixture
def fail(folder):
    """Run a command line that must end in a one-line error, and return that line."""

    def invoke(line):
        result = CliRunner().invoke(program, shlex.split(line), catch_exceptions=False)
        assert result.exit_code != 0
        assert result.stdout == ""
        error = result.stderr.splitlines()[-1]
        assert error.startswith("Error: ")
        return error

    return invoke


@pytest.fixture
def unsaved(monkeypatch):
    """Figures are drawn but not saved, which is most of a page's time."""

    def draw_only(draw):
        with without_pyplot():
            draw()
        return Image("", 1, 1)

    monkeypatch.setattr(report, "to_image", draw_only)
