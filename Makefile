PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test lint generated lock kafka faults up down doctor

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Fortnight needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c requirements.lock -e '.[studies,dev]'
	@# pip compiles every package but an editable one, and Python may be told not to.
	$(BIN)/python -m compileall -q casework dashboards models processors schemas streams src
	@touch $@

demo: install
	$(BIN)/fortnight demo --stay

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

kafka:
	$(PYTHON) infra/kafka/launch.py

faults: install
	$(BIN)/python -m tests.faults

generated: install
	$(BIN)/fortnight grafana build --defaults dashboards/grafana/provisioning
	$(BIN)/python -m fortnight.schemas.events > schemas/event.schema.json

up:
	$(PYTHON) infra/make_secrets.py
	docker compose build server
	@# A trial run, so that a bad address or setting stops here, before any running service does.
	@docker compose run --rm --no-deps -T provisioning grafana build /tmp/trial > /dev/null
	docker compose $(if $(filter 1,$(DEMO)),--profile demo) up --detach --wait || { docker compose logs --tail 20; exit 1; }
	@docker compose logs --no-log-prefix --tail 20 server provisioning
	@echo "Grafana is at http://$$(docker compose port grafana 3000); sign in as admin, with STACK_GRAFANA_PASSWORD from .env."

down:
	docker compose --profile demo down

doctor:
	docker compose exec -T server fortnight doctor

lock:
	uv pip compile pyproject.toml --extra studies --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock
