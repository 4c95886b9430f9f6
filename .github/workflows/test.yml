name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - if: runner.os == 'macOS'
        run: brew install libomp  # LightGBM links to it
      - name: Install from wheels alone, and run outside the checkout
        shell: bash
        run: |
          pip install --only-binary :all: .
          cd "$RUNNER_TEMP" && shiftdb demo
      - run: pip install -e ".[test]"
      - run: pytest -n auto -m "not real_data"
