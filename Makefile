PYTHON ?= python3
BIN := .venv/bin
DATA := "$${TREVI_TEST_DATA:?name the folder that holds corpora/}"
INSTALLED := .venv/installed
EXTRAS := .venv/installed-extras
ANNIF := .venv/annif
NAMES := .venv/names
RELEASE := .venv/release
MODELS := .venv/models

# The tests start hundreds of processes, which would each compile the sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: bench bench-accuracy peers annif demo test acceptance acceptance-names soak soak-hosts lint install

demo: $(INSTALLED)
	$(BIN)/trevi demo --table

test: $(EXTRAS)
	$(BIN)/pytest --numprocesses 3 --dist loadfile

acceptance: $(EXTRAS)
	$(BIN)/pytest -m acceptance --numprocesses 2 --dist loadfile

acceptance-names: $(NAMES)/installed
	PYTHONPATH=$(abspath $(NAMES)) $(BIN)/pytest -m acceptance tests/acceptance/test_transformer_names.py

soak: $(INSTALLED)
	$(BIN)/python -m tests.faults --faults 200 $(if $(SEED),--seed $(SEED))

soak-hosts: $(EXTRAS)
	$(BIN)/python -m tests.faults --hosts 2 --faults 1000 $(if $(SEED),--seed $(SEED))

bench: peers $(RELEASE)
	rm -rf $(MODELS)
	$(BIN)/python benchmarks/analysis.py $(DATA)/corpora/reuters21578/train.jsonl.gz en_core_web_sm
	$(BIN)/python benchmarks/levels.py $(DATA) --models $(MODELS)
	$(BIN)/python benchmarks/released_models.py $(DATA) $(RELEASE) --models $(MODELS)
	$(BIN)/python benchmarks/names.py $(DATA)
	$(BIN)/python benchmarks/cluster_cost.py $(DATA)/corpora/reuters21578 $(RELEASE) --models $(MODELS)
	$(BIN)/python benchmarks/servers.py $(DATA)/corpora/reuters21578 $(RELEASE)
	$(BIN)/python benchmarks/cluster.py $(DATA)/corpora/reuters21578
	$(BIN)/python benchmarks/grouping.py $(DATA)
	$(BIN)/python benchmarks/desk.py $(DATA)/corpora/reuters21578

bench-accuracy: peers annif
	$(BIN)/python benchmarks/accuracy.py $(DATA)
	$(BIN)/python benchmarks/starter.py $(DATA)
	$(BIN)/python benchmarks/teaching.py $(DATA)
	$(BIN)/python benchmarks/places.py $(DATA)
	$(BIN)/python benchmarks/languages.py $(DATA)

peers: $(EXTRAS)
	$(BIN)/pip install --quiet --editable '.[bench]'

annif: $(ANNIF)/installed

lint: $(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"TREVI needs Python 3.11 or later; name one with make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

$(EXTRAS): $(INSTALLED)
	$(BIN)/pip install --quiet --editable '.[chat,dask,embeddings,postgres]'
	@touch $@

# In a folder of its own, since every process that imports spaCy would load torch too.
$(NAMES)/installed: $(EXTRAS)
	$(BIN)/pip install --quiet --upgrade --target $(NAMES) 'torch==2.13.0' 'transformers>=5.27,<6'
	@touch $@

# The first release, which the servers' speed is compared with.
$(RELEASE): | $(INSTALLED)
	git archive --prefix=$@/ 6362ea1 | tar -x

# Annif pins older releases of NumPy and scikit-learn, so it has an environment of its own.
$(ANNIF)/installed:
	$(PYTHON) -m venv $(ANNIF)
	$(ANNIF)/bin/pip install --quiet 'annif[omikuji]==1.4.3'
	@touch $@
