# "make generate" copies this from internal/serve/local/protection.yaml.
# The label webhook.zookeeper.pravega.io/protect=true refuses a deletion. The API server enforces this by itself, so it holds
# while the webhook is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: zookeeper-webhook-protect
  labels:
    app.kubernetes.io/name: zookeeper-webhook
spec:
  failurePolicy: Fail
  matchConstraints:
    # With every version named, no conversion is needed.
    resourceRules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: ["*"]
        resources: [zookeeperclusters]
        operations: [DELETE]
      - apiGroups: [solr.apache.org]
        apiVersions: ["*"]
        resources: [solrclouds]
        operations: [DELETE]
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [namespaces]
        operations: [DELETE]
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ["*"]
        resources: [customresourcedefinitions]
        operations: [DELETE]
  variables:
    - name: label
      expression: "'webhook.zookeeper.pravega.io/protect'"
    - name: isNamespaced
      expression: request.resource.resource in ['zookeeperclusters', 'solrclouds']
    # A refusal would leave the object, or its namespace, terminating for ever.
    - name: isGoingAlready
      expression: >-
        has(oldObject.metadata.deletionTimestamp) ||
        (variables.isNamespaced && has(namespaceObject.metadata.deletionTimestamp))
    # The garbage collector's user can differ between installations. Unlike kubectl, Helm and Flux, it also names the object's
    # UID. That tells nothing of a Namespace or a CRD, where the API server fills the UID in for everyone.
    - name: isGarbage
      expression: >-
        request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager'] ||
        (variables.isNamespaced && has(oldObject.metadata.ownerReferences) && request.?options.?preconditions.?uid.hasValue())
    - name: providesNoZooKeeper
      expression: request.resource.resource == 'solrclouds' && oldObject.?spec.?zookeeperRef.?connectionInfo.hasValue()
    - name: labelledItself
      expression: request.resource.resource != 'solrclouds' && oldObject.metadata.?labels[?variables.label].orValue('') == 'true'
    - name: labelledNamespace
      expression: >-
        variables.isNamespaced && has(namespaceObject.metadata.labels) &&
        namespaceObject.metadata.labels[?variables.label].orValue('') == 'true'
    - name: unlabelItself
      expression: >-
        'kubectl label ' + request.resource.resource + ' ' + string(oldObject.metadata.name) +
        (variables.isNamespaced ? ' -n ' + request.namespace : '') + ' ' + variables.label + '-'
    - name: unlabelNamespace
      expression: "'kubectl label namespaces ' + request.namespace + ' ' + variables.label + '-'"
  # The bindings pick what is protected.
  validations:
    - expression: variables.isGoingAlready || variables.isGarbage || variables.providesNoZooKeeper
      # The default reason, Invalid, would be a 422.
      reason: Forbidden
      message: it is protected from deletion by the label webhook.zookeeper.pravega.io/protect=true, so remove that first
      messageExpression: >-
        'it is protected from deletion by the label ' + variables.label + '=true' +
        (!variables.labelledNamespace ? '' : variables.labelledItself ? ' on it and on its namespace' : ' on its namespace') +
        '. To delete it, first remove the label, from your manifests too: ' +
        (variables.labelledItself ? variables.unlabelItself : '') +
        (variables.labelledItself && variables.labelledNamespace ? ' && ' : '') +
        (variables.labelledNamespace ? variables.unlabelNamespace : '')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: zookeeper-webhook-protect-labelled
  labels:
    app.kubernetes.io/name: zookeeper-webhook
spec:
  policyName: zookeeper-webhook-protect
  validationActions: [Deny]
  matchResources:
    objectSelector:
      matchLabels:
        webhook.zookeeper.pravega.io/protect: "true"
    # Solr copies a SolrCloud's labels to the members, so that labelling it would restart them.
    excludeResourceRules:
      - apiGroups: [solr.apache.org]
        apiVersions: ["*"]
        resources: [solrclouds]
        operations: [DELETE]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: zookeeper-webhook-protect-in-namespace
  labels:
    app.kubernetes.io/name: zookeeper-webhook
spec:
  policyName: zookeeper-webhook-protect
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels:
        webhook.zookeeper.pravega.io/protect: "true"
    # Any namespaceSelector matches a CRD.
    resourceRules:
      - apiGroups: [zookeeper.pravega.io, solr.apache.org]
        apiVersions: ["*"]
        resources: [zookeeperclusters, solrclouds]
        operations: [DELETE]
