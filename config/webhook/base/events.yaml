apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zookeeper-webhook-events
  labels:
    app.kubernetes.io/name: zookeeper-webhook
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # The mutating phase of a create sees no UID yet, and "kubectl describe" finds Events by it.
  - apiGroups: [zookeeper.pravega.io]
    resources: [zookeeperclusters]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zookeeper-webhook-events
  labels:
    app.kubernetes.io/name: zookeeper-webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zookeeper-webhook-events
subjects:
  - kind: ServiceAccount
    name: zookeeper-webhook
    namespace: zookeeper-webhook
