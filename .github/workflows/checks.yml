name: checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  surface:
    runs-on: ubuntu-24.04
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: make surface

  # `make test` is for Linux. This builds on the others, and runs the tests that need nothing of it.
  systems:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: python -m pip install --upgrade pip
      - run: pip install . --group dev
      - run: webtiller doctor
      - run: python examples/demo.py
      - run: pytest tests/engine/test_observing.py tests/engine/test_pointer.py tests/engine/test_fields.py tests/flows tests/jobs/test_lines.py
      - name: Keep a session open
        run: |
          webtiller open examples/site/index.html
          webtiller observe .
          webtiller close
