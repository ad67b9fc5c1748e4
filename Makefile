# Needs only Python 3.11+ and make; test-clients also needs Node and npm. Examples:
#   make run ARGS="--upstream http://localhost:11434/v1"
#   make run FACTKEEP_MODEL=none
#   make test ARGS="tests/store -x"

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
READY_DEV := $(VENV)/.ready-dev
CLIENTS := $(VENV)-clients
TRAINING := $(VENV)-training
NODE_APPS := tests/clients/node
UV ?= $(BIN)/python -m uv
COMPILE := $(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test test-quick test-clients lint bench accuracy adapter lock

run: $(READY)
	@exec $(BIN)/factkeep serve $(ARGS)

# Files go out in their own order. By their number of tests, the slowest would come last, and keep one worker waiting.
test: $(READY_DEV)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

test-quick: $(READY_DEV)
	$(BIN)/python -m pytest --quiet --quick $(ARGS)

# The client packages have an environment of their own, so that their pins never meet Factkeep's.
test-clients: $(READY) $(CLIENTS)/.ready $(NODE_APPS)/node_modules/.ready
	SERVER_PYTHON="$(abspath $(BIN))/python" $(CLIENTS)/bin/python -m pytest tests/clients $(ARGS)

lint: $(READY_DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
		export FACTKEEP_DATA_DIR="$$scratch" FACTKEEP_DATABASE_URL= && \
		$(BIN)/alembic upgrade head && $(BIN)/alembic check

bench: $(READY_DEV)
	$(BIN)/python -m benchmarks.speed $(ARGS)

accuracy: $(READY_DEV)
	$(BIN)/python -m benchmarks.accuracy $(ARGS)

# PyTorch has an environment of its own, and is never part of an install. training/README.md says more.
adapter: $(TRAINING)/.ready
	PYTHONPATH=app $(TRAINING)/bin/python -m training $(ARGS)

# Run after changing the dependencies in pyproject.toml. ARGS=--upgrade also moves the existing pins.
lock: | $(BIN)/pip
	$(UV) --version 2>/dev/null || $(BIN)/python -m pip install --quiet uv
	$(COMPILE) $(ARGS) pyproject.toml -o requirements.lock
	$(COMPILE) $(ARGS) pyproject.toml --extra dev -c requirements.lock -o requirements-dev.lock
	$(COMPILE) $(ARGS) --group clients -o requirements-clients.lock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Factkeep needs Python 3.11 or later. Name one with: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv $(VENV)

# `pip check` fails where pyproject.toml asks for something that the lock lacks.
$(READY): requirements.lock pyproject.toml | $(BIN)/pip
	@echo "Installing Factkeep's dependencies into $(VENV)."
	@$(BIN)/python -m pip install --quiet --no-deps -r requirements.lock
	@$(BIN)/python -m pip install --quiet --no-deps -e .
	@$(BIN)/python -m pip check || { echo "The lock is out of date. Run: make lock"; exit 1; }
	@touch $@

$(READY_DEV): requirements-dev.lock $(READY)
	@echo "Installing the test and lint tools into $(VENV)."
	@$(BIN)/python -m pip install --quiet --no-deps -r requirements-dev.lock
	@touch $@

$(CLIENTS)/.ready: requirements-clients.lock
	@echo "Installing the client packages into $(CLIENTS)."
	@$(PYTHON) -m venv $(CLIENTS)
	@$(CLIENTS)/bin/python -m pip install --quiet --no-deps --no-compile -r requirements-clients.lock
	@touch $@

$(TRAINING)/.ready: requirements.lock training/requirements.txt
	@echo "Installing PyTorch into $(TRAINING)."
	@$(PYTHON) -m venv $(TRAINING)
	@$(TRAINING)/bin/python -m pip install --quiet -r requirements.lock -r training/requirements.txt
	@touch $@

$(NODE_APPS)/node_modules/.ready: $(NODE_APPS)/package-lock.json
	cd $(NODE_APPS) && npm ci
	@touch $@
