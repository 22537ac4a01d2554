# A cluster labelled protected=true cannot be deleted until the label is removed.
# This does not protect its pods or claims: deleting the namespace still deletes those, and then waits.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: zookeeper-deletion-protection
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: [v1beta1]
        resources: [zookeeperclusters]
        operations: [DELETE]
  validations:
    - expression: oldObject.metadata.?labels.?protected.orValue('') != 'true'
      message: this cluster is protected, so remove its label "protected" first
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: zookeeper-deletion-protection
spec:
  policyName: zookeeper-deletion-protection
  validationActions: [Deny]
