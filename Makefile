PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# CI must test everything. Elsewhere PyTorch is too large to install unasked.
comma := ,
TEST_EXTRAS ?= dev,onnx,play$(if $(filter true,$(CI)),$(comma)train$(comma)t5)

KERNEL_TESTS ?= tests/arena tests/household tests/levels tests/voxel tests/contest

.PHONY: demo install test bounds lint benchmark

demo: $(VENV)/has-base
	$(BIN)/tiltyard demo

install: $(VENV)/has-$(TEST_EXTRAS)

test: install
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

# Kernels do not check their indexes unless asked to.
bounds: install
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(KERNEL_TESTS) -q -p no:cacheprovider

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: $(VENV)/has-base
	$(BIN)/python benchmarks/templates.py
	$(BIN)/python benchmarks/intervals.py
	$(BIN)/python benchmarks/report.py
	$(BIN)/python benchmarks/arena.py
	$(BIN)/python benchmarks/household.py
	$(BIN)/python benchmarks/household_dataset.py
	$(BIN)/python benchmarks/levels.py
	$(BIN)/python benchmarks/voxel.py
	$(BIN)/python benchmarks/voxel_policy.py
	$(BIN)/python benchmarks/voxel_language.py
	$(BIN)/python benchmarks/contest.py
	$(BIN)/python benchmarks/contest_evolve.py
	$(BIN)/python benchmarks/scale.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-base: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e ".[$*]"
	touch $@
