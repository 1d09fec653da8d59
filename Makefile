PYTHON ?= python3
BIN := .venv/bin
SERVERS := postgresql pgvector redis-server seaweedfs
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q
# A process for each core, up to four. A file's tests stay together, as they share fixtures.
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
CORPORA ?= data/documents

.PHONY: demo test lint unit test-all test-distributed bench install programs browser

demo: install
	$(BIN)/latechunk index
	$(BIN)/python data/demo.py
	$(BIN)/latechunk eval

test: lint unit

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

unit: install
	$(PYTEST) $(IN_PARALLEL)

test-all: install programs browser
	$(PYTEST) -m programs

test-distributed: install programs
	$(BIN)/pytest -q -m distributed

bench: install .venv-peers/installed
	$(BIN)/python benchmarks/indexing.py --peers-python .venv-peers/bin/python $(CORPORA)

.venv-peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

programs: .programs/installed

.programs/installed:
	@command -v micromamba >/dev/null || { echo "These tests need micromamba on the PATH," \
		"to install $(SERVERS) from conda-forge. Install it, then try again." >&2; exit 1; }
	rm -rf .programs
	micromamba create --yes --quiet --prefix "$(CURDIR)/.programs" \
		--override-channels --channel conda-forge $(SERVERS)
	touch $@

browser:
	@{ command -v chromium && { command -v firefox-esr || command -v firefox; }; } >/dev/null \
		|| { command -v apt-get >/dev/null && echo "Installing Chromium and Firefox with apt-get." \
		&& $(AS_ROOT) apt-get update -qq && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq --no-install-recommends chromium firefox-esr; } \
		|| { echo "These tests need chromium and firefox on the PATH. Install them, then try again." >&2; exit 1; }
