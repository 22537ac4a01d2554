apiVersion: v2
name: parent
version: 1.0.0
dependencies:
  - name: zookeeper-webhook
    version: "*"
    condition: zookeeper-webhook.enabled
