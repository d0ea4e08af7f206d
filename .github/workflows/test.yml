name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

env:
  # The oldest that Cargo.toml promises. A fixed one also keeps new lints from failing old code.
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt,clippy --no-self-update
      - run: cargo fmt --check
      - run: cargo test --locked --no-fail-fast
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo clippy --locked -p stlc-python -- -D warnings
      - name: Build the wheel, and run the pytest example
        run: |
          pip install maturin pytest
          maturin build --locked --profile dev --manifest-path python/Cargo.toml --out target/wheels
          pip install target/wheels/*.whl
          pytest examples
