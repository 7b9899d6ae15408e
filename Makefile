PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs jspsych

demo: .venv/.installed
	$(BIN)/planfit demo

test: .venv/.has-test
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Any warning, such as a dead link, fails the build. The references come from the code, so nothing is reused.
docs: .venv/.has-docs
	rm -rf build/docs
	$(BIN)/sphinx-build --fail-on-warning --quiet --conf-dir docs . build/docs
	cp build/docs/README.html build/docs/index.html

# jsPsych and axe-core, for browser tests that skip without them. It needs Node 26.
jspsych:
	npm install --prefix tests/experiment --no-package-lock --ignore-scripts --no-audit --no-fund

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# Installs planfit with the extra that the stamp is named after.
.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
