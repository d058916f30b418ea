name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write
  packages: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
      - name: Install the compilers for arm64
        run: |
          rustup target add aarch64-unknown-linux-gnu
          sudo apt-get update
          sudo apt-get install --yes crossbuild-essential-arm64
      - name: Push the images and the charts
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          cargo xtask release "ghcr.io/${GITHUB_REPOSITORY,,}" --for-tag "$GITHUB_REF_NAME" \
            --base docker.io/library/spark:3.5.5-python3 --output published
      - name: Publish the archives
        run: |
          awk '/^## / { releases++; next } releases == 1' CHANGELOG.md > notes.md
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md published/*
