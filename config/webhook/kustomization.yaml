apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
# Name the image that "make image" pushed to your registry.
images:
  - name: zookeeper-webhook
    newName: zookeeper-webhook
    newTag: 0.2.0
# components:
#   - components/cert-manager
#   - components/conversion
#   - components/monitoring
#   - components/no-cluster-checks
