PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# With a working NVIDIA driver, TensorFlow needs the CUDA libraries of the gpu extra.
GPU := $(shell nvidia-smi -L 2>/dev/null | grep -q '^GPU' && echo gpu)
WEB_SOURCES := $(shell find web -path web/node_modules -prune -o -type f -not -name '*.pyc' -not -name schema.d.ts -print)
DASHBOARD := server/towerwatch_server/static/index.html

# The tests start hundreds of processes, each of which would compile the sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install install-dev test test-quick test-slow bench lint lint-python lint-web constraints

demo: install
	exec $(BIN)/towerwatch up --demo

install: $(VENV)/.installed $(DASHBOARD)

install-dev: $(VENV)/.installed-dev $(DASHBOARD)

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup

test-quick: install-dev
	$(BIN)/pytest -n 2 --dist loadgroup -m 'not slow and not heavy'

test-slow: install-dev
	$(BIN)/pytest -m slow

bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.training

lint: lint-python lint-web

lint-python: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-web: install-dev
	cd web && PATH="$(abspath $(BIN)):$$PATH" npm run --silent check

# Needs uv. Pins every extra, for every platform.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Towerwatch needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.$(if $(GPU),[gpu])'
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev,postgres$(GPU:gpu=,gpu)]'
	touch $@ $(VENV)/.installed

web/node_modules/.package-lock.json: web/package-lock.json
	cd web && npm ci --no-audit --no-fund

$(DASHBOARD): web/node_modules/.package-lock.json $(WEB_SOURCES)
	cd web && npm run --silent build
