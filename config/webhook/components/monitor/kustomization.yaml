# Audits all clusters every minute, and exports the results as metrics. docs/monitoring.md shows how to let it ask the members.
# The policy in monitor-rbac.yaml names the monitor's ServiceAccount, so patch it if you change the namespace or the name.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - monitor.yaml
  - monitor-rbac.yaml
