PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint wheel-check lowest-check soak bench bench-wide

demo: .venv/core
	@$(BIN)/rating-ledger demo

test: .venv/test
	$(BIN)/pytest -n auto

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: .venv/lint
	bash .ci/check-install

lowest-check:
	PYTHON=$(PYTHON) bash .ci/check-lowest

soak: .venv/test
	$(BIN)/python -m tests.simulator --histories 10000 --steps 12
	$(BIN)/python -m tests.simulator --histories 200 --steps 40 --postgres

bench: .venv/bench build/peer/ready
	$(BIN)/python -m benchmarks.targets $(ARGS)

bench-wide: .venv/bench .venv/test
	$(BIN)/python -m benchmarks.wide $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

.venv/test .venv/lint .venv/bench: .venv/%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	@touch $@

# This peer forbids the SQLAlchemy that the ledger uses, so it gets an environment of its own.
build/peer/ready:
	$(PYTHON) -m venv build/peer
	build/peer/bin/pip install --quiet 'eventsourcing-sqlalchemy==1.0.1' 'psycopg[binary]'
	@touch $@
