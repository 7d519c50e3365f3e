# Each target makes the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test boundscheck lint bench clean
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

bench: $(VENV)/bench/installed
	$(VENV)/bench/bin/python -m benchmarks.scaling
	$(VENV)/bench/bin/python -m benchmarks.processes
	$(VENV)/bench/bin/python -m benchmarks.ratios "$(ONLY)"

clean:
	rm -rf $(VENV) ceramics-report.html
