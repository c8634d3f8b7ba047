PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# uv reads .python-version. If it is not installed, the default Python installs a private copy.
PRIVATE_UV := .cache/uv/bin/uv
UV := $(or $(shell uv --version >/dev/null 2>&1 && command -v uv),$(PRIVATE_UV))
INSTALL := $(UV) pip install --quiet --python $(VENV) --editable
PARALLEL := --numprocesses=logical --maxprocesses=4 --dist=worksteal

.PHONY: demo test lint docs install

demo: $(VENV)/installed
	$(BIN)/triasa demo

test: $(VENV)/installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest $(PARALLEL)

lint: $(VENV)/installed
	$(INSTALL) '.[lint]'
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed
	$(INSTALL) '.[docs]'
	$(BIN)/mkdocs build --quiet

# For example: make install EXTRAS=esm,oracles
install: $(VENV)/installed
	$(INSTALL) '.[$(EXTRAS)]'

$(VENV)/installed: pyproject.toml .python-version | $(UV)
	$(UV) venv --quiet --allow-existing $(VENV)
	$(INSTALL) '.[test]'
	touch $@

$(PRIVATE_UV):
	$(PYTHON) -m venv .cache/uv
	.cache/uv/bin/pip install --quiet uv
