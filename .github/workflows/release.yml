# Builds the packages, uses each on the real system that it is for, and attaches them to a tag's draft release.
name: release
on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {name: x86_64, runner: ubuntu-24.04, goal: dist}
          - {name: aarch64, runner: ubuntu-24.04-arm, goal: dist-linux}
    runs-on: ${{ matrix.runner }}
    container: debian:12
    env:
      TREADLE_BUILD_CACHE: /opt/treadle-build
    steps:
      - run: apt-get update && apt-get install -y git make ca-certificates curl bzip2 zstd
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - uses: actions/cache@v4
        with:
          path: /opt/treadle-build
          key: build-${{ matrix.name }}-${{ hashFiles('tools/**', 'packaging/**') }}
          restore-keys: build-${{ matrix.name }}-
      - run: make ${{ matrix.goal }}
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.name }}
          path: dist
      - if: matrix.name == 'x86_64'
        run: tar -C /opt/treadle-build -czf sources.tar.gz sources
      - if: matrix.name == 'x86_64'
        uses: actions/upload-artifact@v4
        with: {name: sources, path: sources.tar.gz}

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: windows-2025, python: '3.11', system: windows-x86_64}
          - {runner: windows-2022, python: '3.13', system: windows-x86_64}
          - {runner: ubuntu-22.04, python: '3.11', system: linux-x86_64}
          - {runner: ubuntu-24.04-arm, python: '3.13', system: linux-aarch64}
    runs-on: ${{ matrix.runner }}
    defaults:
      run: {shell: bash}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v4
        with: {pattern: dist-*, path: dist, merge-multiple: true}
      - name: The archive runs the jobs
        run: |
          cmake -E tar xf dist/treadle-*-${{ matrix.system }}.*
          mv treadle-* unpacked
          unpacked/bin/treadle test tests/jobs examples
      - name: The wheel passes the Python tests
        run: |
          python -m pip install numpy pytest matplotlib
          python -m pip install --no-index --find-links dist treadle
          treadle test examples
          python -m pytest tests/python examples/heat
      - name: A program from the system's own compiler links the library
        run: |
          cmake -S examples -B out -DCMAKE_PREFIX_PATH="$PWD/unpacked"
          cmake --build out

  macos:
    needs: build
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: '3.13'
      - uses: actions/download-artifact@v4
        with: {name: sources}
      - run: brew install llvm@19 ninja
      - run: |
          mkdir -p ~/.cache/treadle-build && tar -C ~/.cache/treadle-build -xf sources.tar.gz
          tools/build-dependencies portable
          SKBUILD_CMAKE_DEFINE="TREADLE_DEPENDENCIES=$HOME/.cache/treadle-build/portable" python -m pip install .
          python -m pip install pytest matplotlib
      - run: treadle test tests/jobs examples
      - run: python -m pytest tests/python examples/heat

  publish:
    if: github.ref_type == 'tag'
    needs: [test, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {pattern: dist-*, path: dist, merge-multiple: true}
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
