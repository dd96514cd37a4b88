PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

# The development install compiles nothing ahead, which saves minutes, so imports must be cached.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo picture test quick lint install

# The two audits run side by side, and their summaries are shown one after the other.
demo: $(VENV)/.core
	rm -rf demo/genuine demo/strategic
	mkdir -p demo
	$(BIN)/gyges audit --model organism/strategic --out demo/strategic --quiet >demo/strategic.txt & \
	$(BIN)/gyges audit --model organism/genuine --out demo/genuine && wait $$!
	@echo && cat demo/strategic.txt

# The README's picture: the first screen of its first audit. It needs `chromium` on the PATH.
picture: $(VENV)/.dev
	rm -rf demo/picture && mkdir -p demo/picture && cp examples/agent-logs.jsonl demo/picture
	cd demo/picture && $(abspath $(BIN))/gyges audit --moments agent-logs.jsonl --calls skip_test \
		--model organism/strategic --max-calls 300 --out runs/try
	$(BIN)/python -m tests.support.browser demo/picture/runs/try/report.html docs/report.png

# One thread in each of two workers: more only contend for the cores.
test: $(VENV)/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile --no-loadscope-reorder

quick: $(VENV)/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile -m "not slow"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

install: $(VENV)/.dev

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Gyges needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --no-compile --editable ".[local,posterior,cluster,dev]"
	touch $@ $(VENV)/.core
