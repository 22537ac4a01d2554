# Writes no Events, and takes away the right to.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # A patch can remove an argument only by its position, which other components change.
  - target:
      kind: Deployment
      name: zookeeper-webhook
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --events=false
  - target:
      kind: MutatingWebhookConfiguration
      name: zookeeper-webhook
    patch: |
      - {op: replace, path: /webhooks/0/sideEffects, value: None}
  - target:
      kind: ValidatingWebhookConfiguration
      name: zookeeper-webhook
    patch: |
      - {op: replace, path: /webhooks/0/sideEffects, value: None}
      - {op: replace, path: /webhooks/1/sideEffects, value: None}
      - {op: replace, path: /webhooks/2/sideEffects, value: None}
  - target:
      group: rbac.authorization.k8s.io
      name: zookeeper-webhook-events
    patch: |
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata:
        name: zookeeper-webhook-events
