apiVersion: v1
kind: ServiceAccount
metadata:
  name: zookeeper-webhook
  namespace: zookeeper-webhook
  labels:
    app.kubernetes.io/name: zookeeper-webhook
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zookeeper-webhook-ca
  labels:
    app.kubernetes.io/name: zookeeper-webhook
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [zookeeper-webhook]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zookeeper-webhook-ca
  labels:
    app.kubernetes.io/name: zookeeper-webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zookeeper-webhook-ca
subjects:
  - kind: ServiceAccount
    name: zookeeper-webhook
    namespace: zookeeper-webhook
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zookeeper-webhook-ca
  namespace: zookeeper-webhook
  labels:
    app.kubernetes.io/name: zookeeper-webhook
rules:
  # The Secret is created by server-side apply, so even "create" is limited to its name.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [zookeeper-webhook-ca]
    verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zookeeper-webhook-ca
  namespace: zookeeper-webhook
  labels:
    app.kubernetes.io/name: zookeeper-webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: zookeeper-webhook-ca
subjects:
  - kind: ServiceAccount
    name: zookeeper-webhook
    namespace: zookeeper-webhook
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zookeeper-webhook-crd
  labels:
    app.kubernetes.io/name: zookeeper-webhook
rules:
  # The CRD shows whether the operator is a fork, which has another default image.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [zookeeperclusters.zookeeper.pravega.io]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zookeeper-webhook-crd
  labels:
    app.kubernetes.io/name: zookeeper-webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zookeeper-webhook-crd
subjects:
  - kind: ServiceAccount
    name: zookeeper-webhook
    namespace: zookeeper-webhook
