# Builds the image, the archives and the wheel from a tag, into a draft release.
name: release
on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  packages:
    runs-on: ubuntu-24.04
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: ./dev package
      - name: Check that the tag names this version
        run: test "v$(build-package/bin/gridfill --version)" = "$GITHUB_REF_NAME"
      - run: pipx run build --wheel --outdir build-package client/python
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            build-package/*.tar.gz
            build-package/*.sha256
            build-package/*.whl

  image:
    runs-on: ubuntu-24.04
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: ./dev containers
      - shell: bash
        run: |
          docker tag gridfill-test "gridfill:${GITHUB_REF_NAME#v}"
          docker save "gridfill:${GITHUB_REF_NAME#v}" | gzip > "gridfill-${GITHUB_REF_NAME#v}-image.tar.gz"
      - uses: actions/upload-artifact@v4
        with: {name: image, path: gridfill-*-image.tar.gz}

  release:
    needs: [packages, image]
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag ./*
        env:
          GH_TOKEN: ${{ github.token }}
