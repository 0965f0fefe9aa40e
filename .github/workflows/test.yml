name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    # Debian has Chromium as a plain package.
    container: rust:1-bookworm
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt
      - run: apt-get update -qq && apt-get install -qq python3-venv
      - run: .ci/run
  # Building cargo-semver-checks takes about as long as all the tests, so this runs beside them.
  semver:
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          # The API is compared with the commit of the release.
          fetch-depth: 0
      # The checkout belongs to another user than the container's, so git would refuse to read it.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update -qq && apt-get install -qq python3
      - run: .ci/semver
  platforms:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add aarch64-apple-darwin x86_64-pc-windows-msvc
      - run: .ci/platforms
      - uses: docker://rhysd/actionlint:1.7.12
