# Each target sets up .venv from the pinned requirements when it has to.
PYTHON ?= python3
# For the benchmarks alone: two peers have no build for 3.15.
PEER_PYTHON ?= python3.14
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python tools/install.py
# What the demo needs, and then the tools for working on prledger.
READY := .venv/ready
TOOLS := .venv/tools

.PHONY: figure unit test lint benchmark docs

figure: $(READY)
	$(BIN)/prledger run

# Tests start many Python processes, which need cached bytecode and no idle BLAS threads.
unit test: export PYTHONDONTWRITEBYTECODE :=
unit test: export OPENBLAS_NUM_THREADS := 1

unit: $(TOOLS)
	$(BIN)/pytest -q -n 2 --dist worksteal --ignore tests/integration

test: $(TOOLS)
	$(BIN)/pytest -q -n 3 --dist worksteal

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check workflow
	$(BIN)/snakemake --lint

benchmark: $(TOOLS)
	$(INSTALL) -r benchmarks/requirements.txt
	$(PEER_PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install -q -c requirements.txt -r benchmarks/peers.txt numpy
	$(BIN)/python benchmarks/run.py

docs: $(TOOLS)
	$(BIN)/python -m docs.generators

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

$(TOOLS): $(READY)
	$(INSTALL) --compile-bytecode -r requirements.txt
	touch $@
