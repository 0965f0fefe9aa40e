# Publishes binaries when a tag such as v0.2.0 is pushed.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
env:
  RUSTUP_TOOLCHAIN: "1.95"
jobs:
  build:
    strategy:
      matrix:
        include:
          # A binary needs at least the C library that it was built with, so Linux is an old one.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: grep -q '^repository' Cargo.toml || echo "::warning::cargo-binstall needs the field repository in Cargo.toml"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update --target "$TARGET"
      - run: cargo build --release --locked --target "$TARGET"
      - name: Check that the binary has the tag's version, and does the main job
        run: |
          engram="target/$TARGET/release/engram"
          test "$("$engram" --version)" = "engram ${GITHUB_REF_NAME#v}"
          "$engram" search "why are old pictures blank" --root fixtures/knowledge/platform --limit 1 | grep Thumbnail
      - run: .ci/archive "$TARGET" "target/$TARGET/release" archives
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: archives/*
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum engram-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes engram-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
