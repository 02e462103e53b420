# Builds the archives and the wheel for each platform. It has been checked with actionlint, and has
# not yet been run. The ROCm and XPU jobs need the repository variables that they name: the
# --index-url that PyTorch's install page gives for each.
name: build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-24.04, build: cpu, test: true}
          - {os: ubuntu-24.04, build: cuda, test: true}
          - {os: ubuntu-24.04, build: rocm, index: TORCH_INDEX_ROCM, packages: libamdhip64-dev}
          - {os: ubuntu-24.04, build: xpu, index: TORCH_INDEX_XPU}
          - {os: macos-15, build: mps}
    name: ${{ matrix.os }} ${{ matrix.build }}
    runs-on: ${{ matrix.os }}
    env:
      TANDEM_BUILD: ${{ matrix.build }}
      TANDEM_TORCH_INDEX: ${{ matrix.index && vars[matrix.index] }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Make room for LibTorch
        if: runner.os == 'Linux'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - name: Install the vendor's headers
        if: matrix.packages
        env:
          PACKAGES: ${{ matrix.packages }}
        run: sudo apt-get update && sudo apt-get install -y "$PACKAGES"
      - name: Test
        if: matrix.test
        run: ./run test
      - name: Package
        run: ./run package
      - name: Train from the archives
        run: |
          mkdir "$RUNNER_TEMP/tandem"
          for archive in dist/*.tar.gz; do tar -xf "$archive" -C "$RUNNER_TEMP/tandem"; done
          TANDEM_RUNTIME_PATH=$(echo "$PWD"/.venv*/lib/python*/site-packages) \
            "$RUNNER_TEMP/tandem/bin/tandem" train --device cpu --iterations 2
      - uses: actions/upload-artifact@v4
        with:
          name: tandem-${{ matrix.os }}-${{ matrix.build }}
          path: dist

  neon:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: TANDEM_BUILD=cpu scripts/test_neon
