apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata:
  name: orders
spec:
  replicas: 3
  image: {tag: 0.2.15}
  persistence: {reclaimPolicy: Delete}
  config: {snapCount: 20000}
