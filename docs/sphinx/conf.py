"""Sphinx's settings. `make docs` runs it on a copy of the pages, where this file adds the API."""

import inspect
import sys
from pathlib import Path

import fastclust

sys.path.insert(0, str(Path(__file__).parent))
import public

project = "fastclust"
release = fastclust.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
exclude_patterns = ["docs/sphinx"]

html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3

default_role = "py:obj"
add_module_names = False
autosummary_generate = False
# The docstrings give the types in words. Spelled out, ArrayLike alone would fill several lines.
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False


def _heading(title):
    return f"{title}\n{'=' * len(title)}\n\n"


def _entry(name, value):
    """One object's page. Methods from scikit-learn are left to its own manual."""
    page = _heading(name.rpartition(".")[2])
    if not inspect.isclass(value):
        return f"{page}.. autofunction:: {name}\n"
    members = "".join(f"   .. automethod:: {method}\n" for method in public.methods(value))
    return f"{page}.. autoclass:: {name}\n\n{members}"


def _write_section(folder, title, introduction, members):
    """A table of the members, and a page for each in a folder beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in members.items():
        (folder / f"{name}.rst").write_text(_entry(name, value), "utf-8")
    table = "".join(f"   ~{name}\n" for name in members)
    links = "".join(f"   {folder.name}/{name}\n" for name in members)
    text = (
        f"{_heading(title)}{introduction}\n\n"
        f".. autosummary::\n   :nosignatures:\n\n{table}\n.. toctree::\n   :hidden:\n\n{links}"
    )
    (folder.parent / f"{folder.name}.rst").write_text(text, "utf-8")


def _write_reference(app):
    api, exports = Path(app.srcdir) / "api", public.exports()
    for module in public.modules():
        title = module.__name__
        members = {name: v for name, v in exports.items() if name.rpartition(".")[0] == title}
        summary = inspect.getdoc(module).partition("\n\n")[0]
        _write_section(api / title, title, summary, members)
    summary = "The objects that functions return. There is no need to import them."
    _write_section(api / "results", "Results", summary, public.results())


def setup(app):
    app.connect("builder-inited", _write_reference)
