apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
# Name the image that "make image" pushed to your registry.
images:
  - name: zookeeper-webhook
    newName: zookeeper-webhook
    newTag: 0.5.0
# components:
#   - components/cert-manager
#   - components/conversion
#   - components/monitor
#   - components/monitor-alerts
#   - components/monitoring
#   - components/network-policy
#   - components/no-cluster-checks
#   - components/no-deletion-protection
#   - components/no-events
#   - components/solr
