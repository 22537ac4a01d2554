apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata:
  name: orders
spec:
  config:
    initLimit: {{ .Values.global.initLimit }}
