# On a tag, this publishes the archives, the image and the chart to the repository that it runs in, and attests them.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    env:
      REGISTRY: ghcr.io
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - name: Name the release
        shell: bash
        run: |
          version=${GITHUB_REF_NAME#v}
          if ! grep -qxF "appVersion: $version" config/webhook/chart/Chart.yaml; then
            echo "The tag $GITHUB_REF_NAME is not the chart's appVersion." >&2
            exit 1
          fi
          # A registry takes only lower-case names.
          repository=$REGISTRY/$(tr '[:upper:]' '[:lower:]' <<< "$GITHUB_REPOSITORY")
          printf '%s\n' "VERSION=$version" "REPOSITORY=$repository" "IMAGE=$repository:$version" >> "$GITHUB_ENV"
      - name: Build the archives and the chart
        run: make dist chart
      - uses: docker/login-action@v3
        with:
          registry: ${{ env.REGISTRY }}
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Push the image and the chart
        id: push
        shell: bash
        run: |
          make image ARCH="${ARCH:-amd64,arm64}" PUSH=1
          echo "image=$(cat dist/image-digest.txt)" >> "$GITHUB_OUTPUT"
          bin/helm push "dist/zookeeper-webhook-$VERSION.tgz" "oci://$REPOSITORY/charts" 2>&1 | tee bin/pushed.txt
          echo "chart=$(grep -o 'sha256:[0-9a-f]*' bin/pushed.txt)" >> "$GITHUB_OUTPUT"
      # The image holds only the binary, so its SBOM also describes the archives for Linux.
      - uses: anchore/sbom-action@v0
        with:
          image: ${{ env.REPOSITORY }}@${{ steps.push.outputs.image }}
          format: spdx-json
          output-file: dist/zookeeper-webhook.spdx.json
          upload-artifact: false
          upload-release-assets: false
      - uses: actions/attest-sbom@v3
        with:
          subject-name: ${{ env.REPOSITORY }}
          subject-digest: ${{ steps.push.outputs.image }}
          sbom-path: dist/zookeeper-webhook.spdx.json
          push-to-registry: true
      - uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ env.REPOSITORY }}
          subject-digest: ${{ steps.push.outputs.image }}
          push-to-registry: true
      - uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ env.REPOSITORY }}/charts/zookeeper-webhook
          subject-digest: ${{ steps.push.outputs.chart }}
          push-to-registry: true
      - uses: actions/attest-build-provenance@v3
        with:
          subject-path: dist/*
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes "See CHANGELOG.md for the changes and the upgrade steps."
