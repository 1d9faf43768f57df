PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
OLDEST := $(VENV)/oldest-transformers

.PHONY: demo test lint install

demo: $(INSTALLED)
	$(BIN)/rolecall demo

test: $(INSTALLED) $(OLDEST)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

$(INSTALLED): setup.cfg constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt torch
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# The tests also load checkpoints under the oldest release that setup.cfg admits.
$(OLDEST): $(INSTALLED)
	rm -rf $@
	$(BIN)/pip install --quiet --no-deps --no-compile --target $@ $$(sed -n 's/ *transformers>=\([0-9.]*\).*/transformers==\1/p' setup.cfg)
