# Everything runs in a local environment, built on first use.
ENV ?= .env
BIN := $(ENV)/bin
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
PYTHON ?= python3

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
	$(BIN)/python -m pip install -q --no-deps --upgrade --target $(ENV)/peers -r benchmarks/peers.txt
	PYTHONPATH=$(ENV)/peers $(BIN)/python -m benchmarks $(ONLY)

setup: $(ENV)/installed

$(BIN)/python:
ifeq ($(CONDA),)
	$(PYTHON) -m venv $(ENV)
else
	$(CONDA) env create --yes --quiet --prefix $(abspath $(ENV)) --file environment.yml
endif

# The `ltl` extra is for environments without conda-forge's Spot, which it would break.
$(ENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev$$(test -d $(ENV)/conda-meta || echo ,ltl)]"
	touch $@
