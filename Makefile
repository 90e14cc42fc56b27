PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
LOWEST := .venv-lowest

.PHONY: run test test-encoders test-lowest lint

run: $(VENV)/.app
	$(BIN)/probml app $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python -m compileall -q pages probml_core
	$(BIN)/pytest

# The tests that download the real encoders. Those for pictures are skipped without the extra.
test-encoders: $(VENV)/.dev
	HF_HUB_OFFLINE=0 $(BIN)/pytest --numprocesses=0 --override-ini addopts=--import-mode=importlib tests/encoders

# The tests, or those named in ARGS, on the lowest version of each dependency that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install uv
	$(LOWEST)/bin/uv pip install --python $(LOWEST) --resolution lowest-direct --only-binary :all: --editable '.[cluster]'
	$(LOWEST)/bin/uv pip install --python $(LOWEST) --editable '.[dev]'
	$(LOWEST)/bin/pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/.app: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.app
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@
