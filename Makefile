PYTHON ?= python3
VENV := .venv
OLDEST := .venv-oldest
GLINER := .venv-gliner
OLDEST_PYTHON ?= python3.10
WITHOUT_TORCH := annotation scoring protocols formats generated evaluation/test_input_checks.py \
	report/test_exports.py analysis/test_transforms.py corpora/test_loaders.py
PINNED := --quiet --constraint constraints/development.txt

export HF_HUB_DISABLE_TELEMETRY := 1
export GRADIO_ANALYTICS_ENABLED := False

.PHONY: demo test test-slow lint docs test-oldest test-gliner test-spark test-python test-release benchmark keywords

demo: $(VENV)/.models
	$(VENV)/bin/spanscore run dslim/bert-base-NER demo

test: $(VENV)/.development
	$(VENV)/bin/pytest -n 2 --dist loadfile -m "not slow"

test-slow: $(VENV)/.development
	$(VENV)/bin/pytest -n 2 --dist loadfile -m slow

lint: $(VENV)/.development
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports
	$(VENV)/bin/python scripts/check_private_names.py
	! git grep --line-number --extended-regexp '^(<{7}|>{7}) '

docs: $(VENV)/.development
	$(VENV)/bin/mkdocs build

test-oldest: $(OLDEST)/.ready
	$(OLDEST)/bin/pytest -n 2 --dist loadfile $(shell grep -rl --include 'test_*.py' pytest.mark.hf tests)

test-gliner: $(GLINER)/.ready
	$(GLINER)/bin/pytest tests/systems/check_gliner.py

test-spark: $(VENV)/.spark
	$(VENV)/bin/pytest tests/spark/check_spark.py

test-python:
	$(OLDEST_PYTHON) -m venv .venv-python
	.venv-python/bin/pip install --quiet --constraint constraints/oldest.txt \
		--editable ".[seqeval]" hypothesis pytest pytest-xdist
	.venv-python/bin/pytest -n 2 --dist loadfile --ignore tests/scoring/test_against_peers.py \
		--ignore tests/formats/test_limits.py $(WITHOUT_TORCH:%=tests/%)

test-release: $(VENV)/.development
	$(VENV)/bin/pytest tests/release/check_*.py

keywords: $(VENV)/.development
	$(VENV)/bin/python scripts/write_keywords.py

benchmark: $(VENV)/.spark
	$(VENV)/bin/python scripts/benchmark.py

# torch goes in first and by version, so that no other package chooses a build for it.
$(VENV)/.models: pyproject.toml constraints/development.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install $(PINNED) torch
	$(VENV)/bin/pip install $(PINNED) --editable ".[models]"
	touch $@

$(VENV)/.development: $(VENV)/.models requirements-dev.txt
	$(VENV)/bin/pip install $(PINNED) --editable ".[all]" --requirement requirements-dev.txt
	touch $@

$(VENV)/.spark: $(VENV)/.development
	$(VENV)/bin/pip install $(PINNED) --editable ".[spark]"
	touch $@

$(OLDEST)/.ready: pyproject.toml constraints/oldest.txt
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/pip install --quiet --constraint constraints/oldest.txt torch
	$(OLDEST)/bin/pip install --quiet --constraint constraints/oldest.txt \
		--editable ".[models,endpoint,seqeval]" hypothesis pytest pytest-xdist
	touch $@

# gliner needs an older transformers than the development pin.
$(GLINER)/.ready: pyproject.toml constraints/gliner.txt
	$(PYTHON) -m venv $(GLINER)
	$(GLINER)/bin/pip install --quiet --constraint constraints/gliner.txt torch
	$(GLINER)/bin/pip install --quiet --constraint constraints/gliner.txt --editable ".[gliner]" pytest
	touch $@
