PYTHON ?= python3
VENV ?= .venv
LABELS ?= ../shared/labels/defects.jsonl
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet

.PHONY: demo test lint bench calibration reference lock

demo: $(VENV)/.base ## Try Wakeline on the bundled, synthetic examples
	$(BIN)/python examples/sessions.py $(VENV)/sessions
	$(BIN)/wakeline score $(VENV)/sessions
	$(BIN)/wakeline habits $(VENV)/sessions --format markdown
	$(BIN)/wakeline cost $(VENV)/sessions --by week
	$(BIN)/wakeline compare --split 2026-03-16 $(VENV)/sessions | head -n 12
	$(BIN)/wakeline guard replay examples/logs
	$(BIN)/wakeline audit examples/project
	$(BIN)/python examples/monitor/service.py | $(BIN)/wakeline monitor -

test: $(VENV)/.dev ## Run the tests
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: $(VENV)/.dev ## Check style, types and layers, and audit our own code
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/wakeline audit src --no-cache --fail-on any

bench: $(VENV)/.dev ## Run every benchmark, or some: make bench ONLY="score audit"
	$(BIN)/python -m benchmarks $(ONLY)

calibration: $(VENV)/.dev ## Fit the shipped calibration anew
	$(BIN)/wakeline calibrate $(LABELS) --from-priors -o src/wakeline/process/calibration.json

reference: $(VENV)/.dev ## Write docs/reference from the code
	$(BIN)/python -m tools.reference

lock: $(VENV)/.dev ## Pin the development dependencies
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements-dev.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(PIP) install --constraint requirements-dev.txt --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(PIP) install --requirement requirements-dev.txt
	touch $@
