name: Scan

on:
  push:
    branches: [main]
  pull_request:
  # New advisories and queries apply to old code too.
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: make verify CHECKS="secrets dependencies workflows"
      - if: failure()
        run: tail -n 200 build/verify/*.log

  codeql:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      actions: read
      contents: read
      security-events: write
    strategy:
      fail-fast: false
      matrix:
        language: [c-cpp, javascript-typescript, python, actions]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: matrix.language == 'c-cpp'
        run: scripts/dependencies.sh run
      - uses: github/codeql-action/init@v4
        with:
          languages: ${{ matrix.language }}
          build-mode: ${{ matrix.language == 'c-cpp' && 'manual' || 'none' }}
          queries: security-extended
      - if: matrix.language == 'c-cpp'
        run: make -j"$(nproc)" all
      - uses: github/codeql-action/analyze@v4
        with:
          category: /language:${{ matrix.language }}
