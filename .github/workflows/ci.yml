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
    timeout-minutes: 30
    container:
      # Root on Debian, where `npm test` installs Chromium, Firefox ESR, nftables, coturn, Redis and Valkey.
      # Ubuntu has its browsers only as snaps.
      image: node:20-bookworm
      # The suites make network namespaces, open /dev/net/tun, and turn on forwarding in
      # /proc/sys, which a container without privileges has read-only.
      options: --privileged --init --shm-size=1g
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: .ci/run
