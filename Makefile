PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# CI must test everything. Elsewhere PyTorch is too large to install unasked.
comma := ,
TEST_EXTRAS ?= dev,play$(if $(filter true,$(CI)),$(comma)train$(comma)t5)

.PHONY: demo test lint benchmark

demo: $(VENV)/has-base
	$(BIN)/tiltyard demo

test: $(VENV)/has-$(TEST_EXTRAS)
	$(BIN)/pytest

lint: $(VENV)/has-$(TEST_EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: $(VENV)/has-base
	$(BIN)/python benchmarks/templates.py
	$(BIN)/python benchmarks/arena.py
	$(BIN)/python benchmarks/household.py
	$(BIN)/python benchmarks/household_dataset.py
	$(BIN)/python benchmarks/levels.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-base: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@
