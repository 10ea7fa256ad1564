# Builds the program and the wheel for every system, and attaches them to a draft release of the tag.
# It has been checked with actionlint, and has never run.
name: Release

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
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-pc-windows-msvc, runner: windows-latest }
          - { target: aarch64-apple-darwin, runner: macos-latest }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      # Before the wheel, whose container on Linux leaves files in target/ that belong to root.
      - name: Build the program
        run: |
          cargo install --locked --path . --root staging
          cp -r README.md LICENSE CHANGELOG.md config docs examples staging
          mkdir dist
          tar -czf "dist/gramline-$TARGET.tar.gz" -C staging bin README.md LICENSE CHANGELOG.md config docs examples

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --release --out dist

      - name: Run the demo from both
        run: |
          python -m pip install dist/*.whl
          staging/bin/gramline demo --seconds 6 --output program.jsonl
          python -m gramline demo --seconds 6 --output wheel.jsonl
          grep -q '"type":"start"' program.jsonl
          grep -q '"type":"start"' wheel.jsonl

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
