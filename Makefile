BIN := .venv/bin

.PHONY: setup acceptance harness-compose-acceptance test e2e-test lint benchmark mutation

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt scripts/setup.sh
	sh scripts/setup.sh
	touch $@

acceptance: setup
	$(BIN)/doit acceptance $(ARGS)

harness-compose-acceptance: setup
	$(BIN)/python scripts/compose_acceptance.py $(ARGS)

test: setup
	$(BIN)/pytest -n 3 --dist loadfile -m "not opt_in$(if $(LONG),, and not long)" $(ARGS)

e2e-test: setup
	$(BIN)/pytest -n 2 --dist loadfile -o addopts=--strict-markers -m "not opt_in" tests/e2e $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: setup
	$(BIN)/python benchmarks/speed.py $(ARGS)

mutation: setup
	$(BIN)/python -u -m mutation $(ARGS)
