PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test coverage mutations installs lint viz mlflow benchmark scale docs install

## Train and evaluate both methods. Settings go in PARAMS, as in PARAMS=dataset=hgb_dblp,seed=2
run: $(READY)
	@$(BIN)/kedro run --params "$(PARAMS)"

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

coverage: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --cov

## Check that the tests notice ten deliberate errors in the equations.
mutations: $(READY)
	$(BIN)/python -m tests.mutations

## Install the last commit into new environments, and run it outside the checkout.
installs:
	PYTHON=$(PYTHON) tests/installs.sh

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

## Serve the lineage and the tracked runs on 127.0.0.1. PORT overrides 4141 and 5000.
viz: $(READY)
	@$(BIN)/kedro ui viz --params "$(PARAMS)" $(if $(PORT),--port $(PORT))

mlflow: $(READY)
	@$(BIN)/kedro ui mlflow $(if $(PORT),--port $(PORT))

## Time each feature beside DGL, PyG and plain torch. ONLY keeps to some groups, as in ONLY=choe
benchmark: $(READY)
	$(BIN)/python -m benchmarks $(ONLY)
	$(BIN)/python -m docs.generate

## Time each stage on generated graphs of the papers' largest sizes.
scale: $(READY)
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m docs.generate

## Rewrite the generated tables in docs/. STUDIES names those whose latest results to take in.
docs: $(READY)
	$(BIN)/python -m docs.generate $(STUDIES)

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[viz,dev]"
	@# On all cores, unlike pip. Some packages ship files for other Pythons, which fail.
	$(BIN)/python -m compileall -qq -j 0 -x '/tests?/' .venv/lib src || true
	touch $@
