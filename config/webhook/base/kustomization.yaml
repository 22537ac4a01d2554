apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - cluster-checks.yaml
  - events.yaml
  - deployment.yaml
  - service.yaml
  - webhooks.yaml
  - protection.yaml
