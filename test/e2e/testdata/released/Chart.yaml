apiVersion: v2
name: zookeeper-webhook
description: Defaults, validates and converts the ZookeeperClusters of the Pravega ZooKeeper operator
type: application
version: 0.4.0
appVersion: 0.4.0
kubeVersion: ">=1.30.0-0"
