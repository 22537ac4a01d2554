# Checks each cluster by its spec alone, and removes the rights to read what surrounds it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Deployment
      name: zookeeper-webhook
    patch: |
      - op: test
        path: /spec/template/spec/containers/0/args/1
        value: --cluster-checks
      - op: remove
        path: /spec/template/spec/containers/0/args/1
  - target:
      group: rbac.authorization.k8s.io
      name: zookeeper-webhook-cluster-checks
    patch: |
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata:
        name: zookeeper-webhook-cluster-checks
