name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      # Debian 12, as root, with Python, gcc and git.
      image: python:3.11-bookworm
      # Docker's default filter refuses `setarch -R`. Chromium needs more than its shared memory.
      options: --init --security-opt seccomp=unconfined --shm-size 1g
    env:
      # The outside cases are no part of the repository. Empty, this skips the tests that read them.
      PYSLICE_TEST_CASES: ""
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # one job installs from this clone by its git URL
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Let root use the runner's clone
        run: git config --global --add safe.directory '*'
      # clang 14's sanitizers cannot cope with the widest randomization of addresses.
      - run: setarch -R .ci/run
