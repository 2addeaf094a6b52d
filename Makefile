# Everything runs in a local environment, built on first use.
ENV ?= .env
BIN := $(ENV)/bin
PYTHON ?= python3.15

.PHONY: run test lint bench setup

run: setup
	$(BIN)/rmlang run examples/office/deliver.rm

test: setup
	$(BIN)/python -m pytest -q -n auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m pip install -q --no-deps --ignore-requires-python --upgrade \
		--target $(ENV)/peers -r benchmarks/peers.txt
	PYTHONPATH=$(ENV)/peers $(BIN)/python -m benchmarks $(ONLY)

setup: $(ENV)/installed

$(ENV)/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear $(ENV)

$(ENV)/installed: pyproject.toml $(ENV)/pyvenv.cfg
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@
