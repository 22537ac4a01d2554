# Leaves out the policies that enforce the label webhook.zookeeper.pravega.io/protect, and guard a CRD that stores v2alpha1.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      group: admissionregistration.k8s.io
      name: zookeeper-webhook-protect.*
    patch: |
      $patch: delete
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata:
        name: zookeeper-webhook-protect
