PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test faults lint bench programs install

demo: install
	$(BIN)/secondkey demo

test: lint programs
	$(BIN)/pytest -n 4 --dist loadgroup

faults: programs
	SECONDKEY_FULL=1 $(BIN)/pytest -s tests/operating/test_faults.py tests/operating/test_workers.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: programs
	$(BIN)/python -m tests.bench $(ONLY)

# Fetched beforehand, since the tests themselves can reach only loopback.
programs: install
	$(BIN)/python -m bot.sandbox.programs

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@
