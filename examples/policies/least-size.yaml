# In namespaces labelled environment=production, an ensemble has at least three members.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: zookeeper-least-size
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: [v1beta1]
        resources: [zookeeperclusters]
        operations: [CREATE, UPDATE]
  validations:
    # A small cluster from before the policy stays editable, or the operator could not even remove its finalizer.
    - expression: >-
        object.?spec.?replicas.orValue(3) >= 3 ||
        oldObject != null && object.spec.replicas >= oldObject.?spec.?replicas.orValue(3)
      message: a production ensemble needs at least three members
      # Tools that force an apply answer the default reason, Invalid, by deleting the object.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: zookeeper-least-size
spec:
  policyName: zookeeper-least-size
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels:
        environment: production
