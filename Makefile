PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
OLDEST := $(VENV)/oldest-transformers
PEERS := $(VENV)/peers

DATA ?= $(ROLECALL_TEST_DATA)
MODELS ?= out/bench

.PHONY: demo test lint install bench

demo: $(INSTALLED)
	$(BIN)/rolecall demo

test: $(INSTALLED) $(OLDEST)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

# DATA holds local copies of the corpora: see docs/results.md. The first run also trains four small models.
bench: $(INSTALLED) $(PEERS) | $(foreach name,rose news demo,$(MODELS)/$(name)/config.json)
	$(BIN)/rolecall convert mlee --data-dir $(DATA)/mlee --split test -o $(MODELS)/mlee.jsonl
	PYTHONPATH=$(PEERS) $(BIN)/python benchmarks/engines.py $(MODELS)/rose $(MODELS)/mlee.jsonl
	$(BIN)/python benchmarks/host.py $(MODELS)/rose $(MODELS)/mlee.jsonl
	$(BIN)/python benchmarks/backbone.py $(DATA)
	$(BIN)/python benchmarks/pipeline.py $(MODELS)/rose mlee $(DATA)/mlee
	$(BIN)/python benchmarks/certainty.py $(MODELS)/rose mlee $(DATA)/mlee
	$(BIN)/python benchmarks/analyst.py $(DATA)/phee noreventgen google-t5/t5-small $(MODELS)/phee
	$(BIN)/python benchmarks/pipeline.py $(MODELS)/phee phee $(DATA)/phee
	PYTHONPATH=$(PEERS) $(BIN)/python benchmarks/generation.py $(MODELS)/news $(DATA)/wikievents-2level --stock
	$(BIN)/python benchmarks/untidy.py $(MODELS)/demo
	$(BIN)/python benchmarks/archive.py $(MODELS)/demo
	$(BIN)/python benchmarks/report.py $(DATA)/casie
	$(BIN)/python benchmarks/commands.py $(MODELS)/rose $(MODELS)/mlee.jsonl sentence-transformers/all-MiniLM-L6-v2 $(DATA)
	$(BIN)/python benchmarks/loading.py $(DATA)
	$(BIN)/python benchmarks/paper_size.py

ifneq ($(filter bench,$(MAKECMDGOALS)),)
$(if $(DATA),,$(error Name the folder of corpora: make bench DATA=FOLDER))
endif

$(MODELS)/rose/config.json: | $(INSTALLED)
	$(BIN)/rolecall train examples/recipes/rose-mlee-cpu.yaml --data-dir $(DATA)/mlee --output-dir $(@D)

$(MODELS)/news/config.json: | $(INSTALLED)
	$(BIN)/rolecall train --model noreventgen --dataset $(DATA)/wikievents-2level --backbone google-t5/t5-small --num-train-epochs 2 --output-dir $(@D)

$(MODELS)/demo/config.json: | $(INSTALLED)
	$(BIN)/rolecall demo --output-dir $(@D)

$(INSTALLED): setup.cfg constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# The engines that rolecall is timed against. They stay apart, since transformers would import what they bring along.
$(PEERS): $(INSTALLED)
	rm -rf $@
	$(BIN)/pip install --quiet --target $@ ctranslate2 nncf openvino

# The tests also load checkpoints under the oldest release that setup.cfg admits.
$(OLDEST): $(INSTALLED)
	rm -rf $@
	$(BIN)/pip install --quiet --no-deps --no-compile --target $@ $$(sed -n 's/ *transformers>=\([0-9.]*\).*/transformers==\1/p' setup.cfg)
