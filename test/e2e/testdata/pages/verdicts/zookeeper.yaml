apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata:
  name: orders
spec:
  image:
    repository: registry.example.com/zookeeper
