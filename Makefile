PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# CI must test everything. Elsewhere PyTorch is too large to install unasked.
comma := ,
TEST_EXTRAS ?= dev,llm,mcp,onnx,play$(if $(filter true,$(CI)),$(comma)inspect$(comma)train$(comma)t5$(comma)dev-train)

INSTALL ?= $(BIN)/pip install --no-compile

KERNEL_TESTS ?= tests/arena tests/household tests/levels tests/mario tests/zelda tests/voxel tests/builder tests/contest

BENCHMARKS ?= $(basename $(notdir $(wildcard benchmarks/[a-z]*.py)))

# Tests start many interpreters, each of which would otherwise compile every library again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test bounds lint benchmark

demo: $(VENV)/has-base
	$(BIN)/tiltyard demo

install: $(VENV)/has-$(TEST_EXTRAS)

# With a test on every core, more threads only wait for each other.
test: install
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

# Kernels do not check their indexes unless asked to.
bounds: install
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(KERNEL_TESTS) -q -p no:cacheprovider

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# All of them take over an hour. To choose: make benchmark BENCHMARKS="contest probe"
benchmark: install
	set -e; for name in $(BENCHMARKS); do echo "# $$name"; $(BIN)/python benchmarks/$$name.py; done

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-base: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --quiet -c constraints.txt -e ".[$*]"
	touch $@
