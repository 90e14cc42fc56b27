PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
LOWEST := .venv-lowest
PICTURES := .venv-pictures
ENCODER_TESTS := --override-ini addopts=--import-mode=importlib tests/encoders

.PHONY: run test test-encoders test-lowest lint

run: $(VENV)/.app
	$(BIN)/probml app $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python -m compileall -q pages probml_core
	$(BIN)/pytest

# The tests that download the real encoders, without the extra for pictures and with it, which brings other tokenizers.
test-encoders: $(VENV)/.dev $(PICTURES)/.dev
	HF_HUB_OFFLINE=0 $(BIN)/pytest $(ENCODER_TESTS)
	HF_HUB_OFFLINE=0 $(PICTURES)/bin/pytest $(ENCODER_TESTS)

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

$(PICTURES)/.dev: pyproject.toml
	$(PYTHON) -m venv $(PICTURES)
	$(PICTURES)/bin/python -m pip install torch==2.13.0 --editable '.[dev,pictures]'
	touch $@
