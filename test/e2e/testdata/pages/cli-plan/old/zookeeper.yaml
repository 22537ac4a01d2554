apiVersion: zookeeper.pravega.io/v1beta1
kind: ZookeeperCluster
metadata:
  name: orders
spec:
  replicas: 5
  persistence: {reclaimPolicy: Delete}
