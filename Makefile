# Each target makes the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test boundscheck lint docs bench wheel clean
.PRECIOUS: $(VENV)/%/installed

$(VENV)/%/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)/$*
	$(VENV)/$*/bin/python -m pip install --quiet --editable ".[$*]"
	touch $@

demo: $(VENV)/cli/installed
	$(VENV)/cli/bin/fastclust cluster examples/ceramics.csv --log10 --no-scale --method average
	$(VENV)/cli/bin/fastclust report examples/ceramics.csv --log10 --no-scale --method average -o ceramics-report.html

test: $(VENV)/test/installed
	$(VENV)/test/bin/python -m pytest -q -n 2 --dist loadfile $(ARGS)

boundscheck: $(VENV)/test/installed
	NUMBA_BOUNDSCHECK=1 $(MAKE) test

lint: $(VENV)/lint/installed
	$(VENV)/lint/bin/ruff check .
	$(VENV)/lint/bin/ruff format --check .
	$(VENV)/lint/bin/mypy
	$(VENV)/lint/bin/lint-imports

# Sphinx reads a copy that is laid out as the repository is, so that the pages' links hold and
# the generated API pages stay under build.
docs: $(VENV)/docs/installed
	rm -rf build/docs build/docs-source
	mkdir -p build/docs-source
	cp -R README.md CHANGELOG.md LICENSE docs examples docs/sphinx/index.md build/docs-source
	$(VENV)/docs/bin/python -m sphinx --quiet --fail-on-warning --conf-dir docs/sphinx build/docs-source build/docs

bench: $(VENV)/bench/installed
	$(VENV)/bench/bin/python -m benchmarks.scaling
	$(VENV)/bench/bin/python -m benchmarks.processes
	$(VENV)/bench/bin/python -m benchmarks.ratios "$(ONLY)"

wheel: $(VENV)/wheel/installed
	rm -rf build/kernels
	$(VENV)/wheel/bin/python -m tools.kernels build/kernels
	FASTCLUST_KERNELS=build/kernels $(VENV)/wheel/bin/python -m hatchling build --target wheel

clean:
	rm -rf $(VENV) build dist ceramics-report.html
