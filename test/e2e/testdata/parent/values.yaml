global:
  initLimit: 10
zookeeper-webhook:
  enabled: true
  replicas: 1
  rules:
    even-ensemble: deny
