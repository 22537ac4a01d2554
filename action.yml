name: ZooKeeper plan
description: Says what a pull request does to ZookeeperClusters, and fails if it deletes disks or would be denied.
inputs:
  base:
    description: The git ref to compare with. The checkout needs its history.
    default: origin/${{ github.base_ref }}
  fail-on:
    description: What fails the check besides a denial, separated by commas.
    default: delete-disks
  pull-charts:
    description: Whether Helm may fetch the charts that the repository lacks, from URLs that the base names.
    default: "true"
  args:
    description: More arguments for "webhook plan", one on each line.
    default: ""
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "digest=$(find go.mod go.sum certs cmd internal -type f | sort | git hash-object --no-filters --stdin-paths | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/zookeeper-webhook
        key: zookeeper-webhook-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -ldflags '-s -w' -o "$RUNNER_TEMP/zookeeper-webhook/" ./cmd/webhook
    - shell: bash
      env:
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
        PULL_CHARTS: ${{ inputs.pull-charts }}
        ARGS: ${{ inputs.args }}
      run: |
        plan=("$RUNNER_TEMP/zookeeper-webhook/webhook" plan "--base=$BASE" "--fail-on=$FAIL_ON" "--pull-charts=$PULL_CHARTS")
        while IFS= read -r arg; do
          if [[ -n $arg ]]; then plan+=("$arg"); fi
        done <<< "$ARGS"
        # The second run gives the same errors and status.
        "${plan[@]}" -o markdown >> "$GITHUB_STEP_SUMMARY" 2> /dev/null || true
        "${plan[@]}" -o github
