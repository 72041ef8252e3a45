# `make demo` and `make test` install what they lack. CONTRIBUTING.md describes each target.

PROFILE ?= dev
BUILT = target/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
BIN = .venv/bin
export PATH := $(abspath target/tools/bin):$(PATH)
SCRIPTS = crates/browser/page crates/server/viewer
# One download of the model serves every test, each of which has a home of its own.
MODEL = target/home/models/sentence-transformers/all-MiniLM-L6-v2

.NOTPARALLEL:
.PHONY: demo test lint format bench fit build

demo: build
	$(BIN)/python examples/demo.py

test: FEATURES = --workspace --all-features
test: lint build examples/typescript/node_modules/.package-lock.json
	@scripts/need dovecot temporal
	$(BIN)/python -m mypy.stubtest webtiller._native
	WEBTILLER_HOME=target/home $(BIN)/webtiller act examples/site/index.html "click Reserve" --dry-run
	WEBTILLER_EMBEDDED_MODEL=$(abspath $(MODEL)) cargo test $(FEATURES)
	WEBTILLER_EMBEDDED_MODEL=$(abspath $(MODEL)) $(BIN)/pytest --numprocesses 4 --dist worksteal

lint: .venv/tools node_modules/.package-lock.json
	@scripts/need rust actionlint cargo-deny
	cargo fmt --check
	cargo clippy --workspace --all-features --all-targets -- --deny warnings
	cargo clippy -- --deny warnings
	cargo clippy --package webtiller --no-default-features -- --deny warnings
	RUSTDOCFLAGS="--deny warnings" cargo doc --workspace --all-features --no-deps
	cargo deny --log-level error check licenses
	actionlint
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	npx prettier --check $(SCRIPTS)
	npx oxlint --deny-warnings $(SCRIPTS)
	npx tsc

format: .venv/tools node_modules/.package-lock.json
	cargo fmt
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format
	npx prettier --write --log-level warn $(SCRIPTS)

fit: build .venv/tools
	$(BIN)/pip install --quiet --group fit
	WEBTILLER_HOME=target/home $(BIN)/webtiller act examples/site/index.html "click Reserve" --dry-run
	$(BIN)/python training/fit_adapter.py $(MODEL)
	$(BIN)/python training/observe.py
	$(MAKE) build
	WEBTILLER_HOME=target/home $(BIN)/python training/gather.py
	$(BIN)/python training/fit_judge.py

bench: .venv/tools
	$(MAKE) build PROFILE=release
	$(BIN)/python bench/run.py
	$(BIN)/python bench/costs.py
	$(BIN)/python bench/batch.py 1000

# Links the build into the virtual environment, so that the package and the command share one.
build: .venv/pyvenv.cfg
	@scripts/need rust browser
	cargo build $(FEATURES) --profile $(PROFILE)
	@ln -sf ../../$$(ls $(BUILT)/lib_native.so $(BUILT)/lib_native.dylib 2>/dev/null) python/webtiller/_native.abi3.so
	@ln -sf ../../$(BUILT)/webtiller $(BIN)/webtiller
	@pwd | sed 's|$$|/python|' > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/webtiller.pth"

.venv/pyvenv.cfg:
	@scripts/need python
	@echo "==> Creating a virtual environment in .venv"
	python3 -m venv .venv

# MiniWoB++ is wanted for its pages alone, so its dependencies are left out.
.venv/tools: pyproject.toml .venv/pyvenv.cfg
	@echo "==> Installing the test tools in .venv"
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet --group dev
	$(BIN)/pip install --quiet --no-deps miniwob==1.1.0
	@touch $@

node_modules/.package-lock.json: package-lock.json
	@scripts/need node
	@echo "==> Installing the script linters and test widgets in node_modules"
	npm ci --no-audit --no-fund

# Apart from the others, because its generator of types needs an older TypeScript.
examples/typescript/node_modules/.package-lock.json: examples/typescript/package-lock.json
	@echo "==> Installing the server's JavaScript clients in examples/typescript"
	cd examples/typescript && npm ci --no-audit --no-fund
