# Each target makes what it needs in its own virtual environment. Only Python 3.11 or newer is required.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint test-browser test-cuda test-install test-oldest clean

demo: $(VENV)/.installed
	$(BIN)/qubo-place solve examples/points.csv -k 4 --seed 0

test: $(VENV)/.with-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The report in headless Chromium, which must be on the PATH.
test-browser: $(VENV)/.with-test $(VENV)/.with-browser
	$(BIN)/pytest -q tests/browser/test_report.py

# The GPU kernels without a GPU: compiled to PTX, and run under numba's simulator.
test-cuda: $(VENV)/.with-test $(VENV)/.with-cuda
	$(BIN)/pytest -q tests/samplers/cuda/test_compiles.py
	NUMBA_ENABLE_CUDASIM=1 $(BIN)/pytest -q -n auto --maxprocesses 4 tests/samplers/cuda/test_kernels.py

# A wheel, installed outside the checkout, does the main job.
test-install: $(VENV)/.installed
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(BIN)/pip wheel -q --no-deps -w "$$away" .; \
	$(BIN)/pip install -q --no-deps --target "$$away/site" "$$away"/*.whl; \
	cp examples/points.csv "$$away"; cd "$$away/site"; \
	"$(abspath $(BIN))/python" -m qubo_place solve ../points.csv -k 4 --seed 0 | grep 'Cost  *5.366153'

# The lowest versions that pyproject.toml allows, in an environment of their own.
test-oldest: $(VENV)/.installed
	$(BIN)/pip install -q uv
	$(PYTHON) -m venv $(VENV)/oldest
	$(BIN)/uv pip install -q --python $(VENV)/oldest/bin/python --resolution lowest-direct -e '.[test]'
	$(VENV)/oldest/bin/pytest -q -n auto --maxprocesses 4

clean:
	rm -rf $(VENV) .numba_cache

$(VENV)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.with-%: $(VENV)/.installed
	$(BIN)/pip install -q -e '.[$*]'
	@touch $@
