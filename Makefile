PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.has-test
	$(BIN)/planfit demo

test: .venv/.has-test
	$(BIN)/python -m pytest

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Installs planfit with the extra that the stamp is named after.
.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
