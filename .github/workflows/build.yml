name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: bash .ci/run

  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux bundle runs on systems no older than the one that built it.
          - system: ubuntu-24.04
            programs: dist/MinRisk
            display: xvfb-run -a
          - system: windows-latest
            programs: dist/MinRisk
          - system: macos-latest
            programs: dist/MinRisk/MinRisk.app/Contents/MacOS
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        run: >-
          sudo apt-get update && sudo apt-get install -y xvfb xdotool libegl1 libgl1 libdbus-1-3
          libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0
          fonts-dejavu-core
      - if: runner.os == 'Windows'
        run: choco install nsis --no-progress
      - run: python -m pip install -e ".[test,bundle]"
      - run: python -m pytest
      - run: python .ci/bundle/build.py
      - run: ${{ matrix.display }} python .ci/bundle/smoke.py ${{ matrix.programs }}
      - uses: actions/upload-artifact@v7
        with:
          name: MinRisk-${{ runner.os }}
          path: dist/MinRisk-*
