BIN := .venv/bin

.PHONY: demo test lint docs lock

demo: .venv/.has-local
	@scripts/install-programs bubblewrap
	$(BIN)/falsetrust run demo --out runs/demo

test: .venv/.has-dev
	@scripts/install-programs bubblewrap chromium poppler-utils podman runc busybox-static gcc g++ nodejs \
		npm php-mbstring php-league-config php-psr-event-dispatcher \
		procps sqlite3 php-cli libsqlite3-dev libjwt-dev libssl-dev libarchive-dev libxml2-dev
	$(BIN)/falsetrust doctor --install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/.has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.has-dev
	$(BIN)/python scripts/document_commands.py

lock: .venv/.has-dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/.has-local: pyproject.toml requirements.lock
	@scripts/install-package local
	@touch $@

.venv/.has-dev: pyproject.toml requirements.lock
	@scripts/install-package local,dask,dev
	@touch $@ .venv/.has-local
