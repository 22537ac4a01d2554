- id: zookeeper-webhook-check
  name: Check ZookeeperCluster manifests
  description: Gives the verdict of an API server that has zookeeper-webhook on.
  language: golang
  entry: webhook check --ignore-unrelated
  files: \.(ya?ml|json)$
