# A tag such as v1.2.3 builds and tests the archives, and then publishes them and the web planner.
# Started by hand, it builds and tests, and publishes nothing.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A program runs on the C library that it was built with and on later ones, so these are old.
          - {target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04}
          - {target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm}
          - {target: aarch64-apple-darwin, runner: macos-15}
          - {target: x86_64-apple-darwin, runner: macos-15-intel}
          # With a static runtime, users need not install Visual C++'s.
          - {target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe, rustflags: -Ctarget-feature=+crt-static}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: target/release/quotasim${{ matrix.suffix }}
      RUSTFLAGS: ${{ matrix.rustflags }}
      CARGO_PROFILE_RELEASE_STRIP: symbols
    steps:
      - uses: actions/checkout@v5
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: grep -xF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup default stable && rustup update stable --no-self-update
      - if: runner.os != 'Windows'
        run: cargo test --locked --workspace
      - if: runner.os == 'Windows'
        run: cargo test --locked --package quotasim --test windows --test cli
      - run: cargo build --locked --release
      - run: release/try-archive "$(python release/archive.py "$PROGRAM" "$TARGET" dist | tr -d '\r')"
      - run: release/try-powershell "$PROGRAM"
        if: runner.os == 'Windows'
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.target }}
          path: dist

  sources:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: rustup default stable && rustup update stable --no-self-update
      - run: release/try-sources

  site:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup default stable && rustup update stable --no-self-update && rustup target add wasm32-unknown-unknown
      - run: npm ci && npm run build
        working-directory: web
      - uses: actions/upload-pages-artifact@v4
        with:
          path: web/dist

  publish:
    if: github.event_name == 'push'
    needs: [archive, sources, site]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: archive-*
          merge-multiple: true
      # One file for all, since Rokit takes any file whose name has a system in it for an archive.
      - run: sha256sum quotasim-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md in any archive." quotasim-* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

  publish-site:
    needs: publish
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
