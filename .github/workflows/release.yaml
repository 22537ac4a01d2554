# This builds a tag's archives and images, and keeps them with the run. It publishes nothing.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - name: Check that the tag is the chart's version
        run: 'grep -qxF "appVersion: ${GITHUB_REF_NAME#v}" config/webhook/chart/Chart.yaml'
      - run: make dist VERSION="${GITHUB_REF_NAME#v}"
      - run: make image VERSION="${GITHUB_REF_NAME#v}" ARCH=amd64,arm64
      - uses: actions/upload-artifact@v4
        with:
          name: zookeeper-webhook-${{ github.ref_name }}
          path: dist/
          if-no-files-found: error
