# The monitor's ServiceMonitor and alert rules, for the Prometheus operator.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - monitor-alerts.yaml
