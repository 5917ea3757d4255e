# A tag such as v1.2.0 becomes a release that `canopy update` can install.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # A binary needs a C library at least as new as the one that it was built with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default 1.95.0
      - run: scripts/make-release releases
      - name: Run the demo from the archive of the tag's version
        run: |
          tar -xzf "releases/download/$GITHUB_REF_NAME"/*.tar.gz -C "$RUNNER_TEMP"
          scripts/try-demo "$RUNNER_TEMP/bin/canopy"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: releases/download/*/*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Publish the archives with their checksums
        working-directory: ${{ github.ref_name }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum canopy-*.tar.gz >SHA256SUMS
          echo "${GITHUB_REF_NAME#v}" >VERSION
          case $GITHUB_REF_NAME in *-*) early=true ;; *) early=false ;; esac
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$early" ./*
