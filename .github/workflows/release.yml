name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # An old system, since its C library is the oldest that the files will run with.
          - os: ubuntu-22.04
            platform: linux-x86_64
            command: stlc
            libraries: libstlcrt.a libstlcrt.so
          - os: windows-latest
            platform: windows-x86_64
            command: stlc.exe
            libraries: stlcrt.lib stlcrt.dll stlcrt.dll.lib
          - os: macos-latest
            platform: macos-aarch64
            command: stlc
            libraries: libstlcrt.a libstlcrt.dylib
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo build --locked --release -p stlc
      - run: cargo build --locked --release -p stlc-capi
      - name: Check the command's version against the tag, and run an example's tests
        run: |
          diff <(target/release/stlc --version) <(echo "stlc ${GITHUB_REF_NAME#v}")
          target/release/stlc test examples/tank
      - name: Build the wheel, and run the pytest example
        run: |
          pip install maturin pytest
          maturin build --locked --release --manifest-path python/Cargo.toml --out dist
          pip install dist/*.whl
          pytest examples
      - name: Pack the command and the C library
        env:
          PLATFORM: ${{ matrix.platform }}
          COMMAND: ${{ matrix.command }}
          LIBRARIES: ${{ matrix.libraries }}
        run: |
          command=stlc-$GITHUB_REF_NAME-$PLATFORM
          library=libstlcrt-$GITHUB_REF_NAME-$PLATFORM
          mkdir -p "$command" "$library/include" "$library/lib"
          cp -R "target/release/$COMMAND" LICENSE README.md ARCHITECTURE.md docs examples "$command"
          cp LICENSE "$library"
          cp capi/stlc.h "$library/include"
          for file in $LIBRARIES; do
            cp "target/release/$file" "$library/lib"
          done
          format=$([ "$RUNNER_OS" = Windows ] && echo zip || echo gztar)
          for folder in "$command" "$library"; do
            python -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:])' "dist/$folder" "$format" . "$folder"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  # Only this job may write, and it runs none of the project's or its dependencies' code.
  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Attach the files to the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          files=(*)
          sha256sum "${files[@]}" >SHA256SUMS
          if gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1; then
            gh release upload "$GITHUB_REF_NAME" --clobber "${files[@]}" SHA256SUMS
          else
            gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "${files[@]}" SHA256SUMS
          fi
