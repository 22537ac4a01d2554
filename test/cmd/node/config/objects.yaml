apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: stand-in.example/folders
# The API server then takes a bigger size, though nothing resizes a folder.
allowVolumeExpansion: true
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: zookeeper-operator}
spec:
  selector:
    matchLabels: {name: zookeeper-operator}
  template:
    metadata:
      labels: {name: zookeeper-operator}
    spec:
      serviceAccountName: zookeeper-operator
      containers:
        - name: operator
          image: pravega/zookeeper-operator:0.2.15
          resources:
            requests: {cpu: 100m}
          env:
            - {name: WATCH_NAMESPACE, value: ""}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
