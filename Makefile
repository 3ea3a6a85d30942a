PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test faults lint bench install

demo: install
	$(BIN)/secondkey demo

test: lint
	$(BIN)/pytest -n 4 --dist loadgroup

faults: install
	SECONDKEY_FULL=1 $(BIN)/pytest -s tests/operating/test_faults.py tests/operating/test_workers.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m tests.bench $(ONLY)

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@
