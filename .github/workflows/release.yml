name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, name: linux-aarch64 }
          - { runner: macos-15, name: macos-arm64 }
          - { runner: macos-15-intel, name: macos-x86_64 }
          - { runner: windows-2025, name: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      NAME: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      - name: Build the wheel, and tag it for Linux
        if: runner.os == 'Linux'
        run: |
          pip install auditwheel patchelf
          pip wheel --no-deps --wheel-dir untagged .
          auditwheel repair --wheel-dir dist untagged/*.whl

      # The runner's Python is universal, and would have the wheel claim both processors.
      - name: Build the wheel for macOS
        if: runner.os == 'macOS'
        env:
          MACOSX_DEPLOYMENT_TARGET: "11.0"
        run: _PYTHON_HOST_PLATFORM="macosx-11.0-$(uname -m)" pip wheel --no-deps --wheel-dir dist .

      - name: Build the wheel for Windows
        if: runner.os == 'Windows'
        run: pip wheel --no-deps --wheel-dir dist .

      - name: Pack the command
        run: |
          cargo build --release --locked
          tar --create --gzip --file "dist/webtiller-$NAME.tar.gz" LICENSE-* -C target/release webtiller${{ matrix.suffix }}

      # Of these runners, only that one has no browser.
      - name: Run the demo from the wheel
        if: matrix.name != 'linux-aarch64'
        run: |
          pip install dist/*.whl
          webtiller doctor
          python examples/demo.py

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist/

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
