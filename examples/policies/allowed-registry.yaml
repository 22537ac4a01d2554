# Every image of a cluster comes from one registry. Write yours in the first variable.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: zookeeper-allowed-registry
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: [v1beta1]
        resources: [zookeeperclusters]
        operations: [CREATE, UPDATE]
  variables:
    - name: registry
      expression: "'registry.example.com/'"
    # Images from before the policy stay allowed, so that the operator's own writes pass.
    - name: old
      expression: >-
        oldObject == null ? [] :
        [oldObject.?spec.?image.?repository.orValue('pravega/zookeeper')] +
        (oldObject.?spec.?containers.orValue([]) + oldObject.?spec.?initContainers.orValue([])).map(c, c.?image.orValue(''))
  validations:
    - expression: >-
        [object.?spec.?image.?repository.orValue('pravega/zookeeper')].all(image,
          image.startsWith(variables.registry) || image in variables.old)
      messageExpression: "'the ZooKeeper image must come from ' + variables.registry"
      # Tools that force an apply answer the default reason, Invalid, by deleting the object.
      reason: Forbidden
    - expression: >-
        (object.?spec.?containers.orValue([]) + object.?spec.?initContainers.orValue([])).map(c, c.?image.orValue('')).all(image,
          image.startsWith(variables.registry) || image in variables.old)
      messageExpression: "'the images of sidecars and init containers must come from ' + variables.registry"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: zookeeper-allowed-registry
spec:
  policyName: zookeeper-allowed-registry
  validationActions: [Deny]
