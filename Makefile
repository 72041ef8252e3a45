# `make demo` and `make test` install what they lack. CONTRIBUTING.md describes each target.

PROFILE ?= dev
BUILT = target/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
BIN = .venv/bin
export PATH := $(abspath target/tools/bin):$(PATH)
SCRIPTS = crates/browser/page crates/server/viewer training/state.js
# One download of the model serves every test, each of which has a home of its own.
MODEL = target/home/models/sentence-transformers/all-MiniLM-L6-v2

# The last release, whose promised surface must keep working.
RELEASED = 0.2.0
RELEASED_COMMIT = $(shell git log --reverse --format=%h -S'$(RELEASED)' -- CHANGELOG.md | head -1)
ALL = --workspace --all-features
GATE = target/training/gate.json
WITH_MODEL = WEBTILLER_EMBEDDED_MODEL=$(abspath $(MODEL))
PYTEST = $(WITH_MODEL) $(BIN)/pytest --numprocesses 4 --dist worksteal
# One pass through every layer. The rest of tests/ has the applications, the servers and the soaks.
CORE_TESTS = tests/act tests/agent/test_loop.py tests/cli tests/docs/test_layers.py \
	tests/engine/test_fields.py tests/engine/test_observing.py tests/engine/test_pointer.py \
	tests/flows/test_recording.py tests/flows/test_verdicts.py tests/privacy/test_front_ends.py

.NOTPARALLEL:
.PHONY: demo check test unit lint surface cross format bench fit build

demo: build
	$(BIN)/python examples/demo.py

check: format unit
	$(PYTEST) --quiet $(CORE_TESTS)

test: lint cross unit examples/typescript/node_modules/.package-lock.json
	@scripts/need dovecot xvfb temporal
	$(WITH_MODEL) cargo test $(ALL) --quiet --doc
	$(PYTEST)

unit: FEATURES = $(ALL)
unit: .venv/tools build $(MODEL) $(GATE)
	$(WITH_MODEL) cargo test $(ALL) --quiet --lib --test '*'

$(MODEL):
	WEBTILLER_HOME=target/home $(BIN)/webtiller act examples/site/index.html "click Reserve" --dry-run

$(GATE): training/observe.py
	$(BIN)/python training/observe.py $@ govuk-frontend sb-admin-2 startbootstrap-shop-item

lint: .venv/tools node_modules/.package-lock.json
	@scripts/need rust actionlint cargo-deny
	cargo fmt --check
	cargo clippy $(ALL) --all-targets -- --deny warnings
	cargo clippy --workspace -- --deny warnings
	cargo clippy --package webtiller --no-default-features -- --deny warnings
	cargo deny --log-level error check licenses
	actionlint
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	npx prettier --check $(SCRIPTS)
	npx oxlint --deny-warnings $(SCRIPTS)
	npx tsc
	scripts/bundle target/bundle/browser target/bundle/server
	diff --recursive --brief target/bundle/browser crates/browser/bundle
	diff --recursive --brief target/bundle/server crates/server/bundle

surface: .venv/tools
	@scripts/need cargo-semver-checks
	scripts/surface $(RELEASED_COMMIT)

cross:
	scripts/cross --quiet

format: .venv/tools node_modules/.package-lock.json
	cargo fmt
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format
	npx prettier --write --log-level warn $(SCRIPTS)
	scripts/bundle crates/browser/bundle crates/server/bundle

fit: build .venv/tools $(MODEL)
	$(BIN)/pip install --quiet --group fit
	$(BIN)/python training/fit_adapter.py $(MODEL)
	$(BIN)/python training/observe.py target/training/observed.json
	cargo run --package webtiller-grounding --features embedded --example evidence $(MODEL) \
		< target/training/observed.json > target/training/evidence.json
	$(BIN)/python training/fit_ranker.py

bench: .venv/tools
	$(MAKE) build PROFILE=release
	$(BIN)/python bench/run.py
	$(BIN)/python bench/costs.py
	$(BIN)/python bench/batch.py 1000
	$(BIN)/python bench/lists.py
	$(BIN)/python bench/shell.py

# Links the build into the virtual environment, so that the package and the command share one.
build: .venv/pyvenv.cfg
	@scripts/need rust browser
	cargo build $(FEATURES) --profile $(PROFILE)
	@ln -sf ../../$$(ls $(BUILT)/libwebtiller_engine.so $(BUILT)/libwebtiller_engine.dylib 2>/dev/null) python/webtiller/engine.bin
	@rm -f python/webtiller/*.so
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
