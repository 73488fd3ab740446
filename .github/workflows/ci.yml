name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - uses: actions/setup-python@v5
        id: python
        with:
          python-version: "3.15"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/skillroute-ci
          # A virtual environment breaks when its Python moves.
          key: tools-${{ steps.python.outputs.python-version }}-${{ hashFiles('.ci/**', 'test/**/install.sh', 'test/**/package-lock.json') }}
      - name: Let the tests make their own network and mount namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          CHROMIUM: /usr/bin/google-chrome # Ubuntu's chromium is a snap

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go test ./internal/search/vector ./internal/fsutil/fingerprint
      - run: go test ./test/hostile -run "Ordinary|Caches"
