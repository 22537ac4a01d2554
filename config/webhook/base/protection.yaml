# "make generate" copies this from internal/serve/local/protection.yaml.
# The label webhook.zookeeper.pravega.io/protect refuses a deletion, and so does a CRD that stores v2alpha1. The API server
# enforces this by itself, so it holds while the webhook is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: zookeeper-webhook-protect
  labels:
    app.kubernetes.io/name: zookeeper-webhook
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    # With every version named, no conversion is needed.
    resourceRules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: ["*"]
        resources: [zookeeperclusters]
        operations: [DELETE]
        scope: "*"
      - apiGroups: [solr.apache.org]
        apiVersions: ["*"]
        resources: [solrclouds]
        operations: [DELETE]
        scope: "*"
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [namespaces]
        operations: [DELETE]
        scope: "*"
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ["*"]
        resources: [customresourcedefinitions]
        operations: [DELETE]
        scope: "*"
  variables:
    - name: label
      expression: "'webhook.zookeeper.pravega.io/protect'"
    # Every other value protects, so that no spelling of true fails silently.
    - name: offValues
      expression: "['false', 'no', 'off', '0']"
    - name: isNamespaced
      expression: request.resource.resource in ['zookeeperclusters', 'solrclouds']
    # A refusal would leave the object, its namespace or its owner terminating for ever. The garbage collector is known only
    # by its user, since any client can send the same options.
    - name: isUnderWay
      expression: >-
        has(oldObject.metadata.deletionTimestamp) ||
        (variables.isNamespaced && has(namespaceObject.metadata.deletionTimestamp)) ||
        request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']
    # The operator's chart can label a cluster only in its spec. An edit there restarts the members, so metadata overrides it.
    - name: labelInSpec
      expression: oldObject.?spec.?labels[?variables.label].or(oldObject.?spec.?commonLabels[?variables.label]).orValue('false')
    # Solr copies a SolrCloud's labels to the members, so that labelling it would restart them.
    - name: labelledItself
      expression: >-
        request.resource.resource != 'solrclouds' &&
        !(oldObject.metadata.?labels[?variables.label].orValue(variables.labelInSpec).lowerAscii() in variables.offValues)
    # The next policy is for a SolrCloud that has connectionInfo.
    - name: labelledNamespace
      expression: >-
        variables.isNamespaced && !oldObject.?spec.?zookeeperRef.?connectionInfo.hasValue() &&
        has(namespaceObject.metadata.labels) &&
        !(namespaceObject.metadata.labels[?variables.label].orValue('false').lowerAscii() in variables.offValues)
    - name: unlabelItself
      expression: >-
        'kubectl label ' + request.resource.resource + ' ' + string(oldObject.metadata.name) +
        (variables.isNamespaced ? ' -n ' + request.namespace : '') + ' ' + variables.label +
        (variables.labelInSpec == 'false' ? '-' : '=false --overwrite')
    - name: unlabelNamespace
      expression: "'kubectl label namespaces ' + request.namespace + ' ' + variables.label + '-'"
  # The default reason, Invalid, would be a 422.
  validations:
    # The API server refuses the operator's own CRD as invalid while v2alpha1 is stored. A forcing tool then deletes the CRD.
    - expression: >-
        request.resource.resource != 'customresourcedefinitions' || oldObject.metadata.name != 'zookeeperclusters.zookeeper.pravega.io' ||
        has(oldObject.metadata.deletionTimestamp) || !('v2alpha1' in oldObject.?status.?storedVersions.orValue([]))
      reason: Forbidden
      message: >-
        it is protected from deletion while it stores v2alpha1, because every ZookeeperCluster would be deleted with it.
        To replace it with the operator's own CRD, or to delete it, first run: webhook migrate --to v1beta1
    - expression: "!(variables.labelledItself || variables.labelledNamespace) || variables.isUnderWay"
      reason: Forbidden
      message: it is protected from deletion by the label webhook.zookeeper.pravega.io/protect, so remove that first
      messageExpression: >-
        'it is protected from deletion by the label ' + variables.label +
        (!variables.labelledNamespace ? '' : variables.labelledItself ? ' on it and on its namespace' : ' on its namespace') +
        '. To delete it, first remove the label, from your manifests too: ' +
        (variables.labelledItself ? variables.unlabelItself : '') +
        (variables.labelledItself && variables.labelledNamespace ? ' && ' : '') +
        (variables.labelledNamespace ? variables.unlabelNamespace : '')
---
# A SolrCloud that has switched to connectionInfo still owns the cluster that it provided before. Only that cluster shows this,
# so this policy is evaluated once for each cluster in the namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: zookeeper-webhook-protect-owner
  labels:
    app.kubernetes.io/name: zookeeper-webhook
spec:
  failurePolicy: Fail
  paramKind:
    apiVersion: zookeeper.pravega.io/v1beta1
    kind: ZookeeperCluster
  matchConstraints:
    matchPolicy: Equivalent
    objectSelector: {}
    namespaceSelector:
      matchExpressions:
        - key: webhook.zookeeper.pravega.io/protect
          operator: Exists
    resourceRules:
      - apiGroups: [solr.apache.org]
        apiVersions: ["*"]
        resources: [solrclouds]
        operations: [DELETE]
        scope: "*"
  validations:
    - expression: >-
        !oldObject.?spec.?zookeeperRef.?connectionInfo.hasValue() ||
        !params.metadata.?ownerReferences.orValue([]).exists(owner, owner.uid == oldObject.metadata.uid) ||
        request.?options.?propagationPolicy.orValue('') == 'Orphan' ||
        namespaceObject.metadata.labels['webhook.zookeeper.pravega.io/protect'].lowerAscii() in ['false', 'no', 'off', '0'] ||
        has(oldObject.metadata.deletionTimestamp) || has(namespaceObject.metadata.deletionTimestamp) ||
        request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']
      reason: Forbidden
      message: it is protected from deletion by the label webhook.zookeeper.pravega.io/protect on its namespace, so remove that first
      messageExpression: >-
        'it is protected from deletion by the label webhook.zookeeper.pravega.io/protect on its namespace, because it still owns the ' +
        'ZookeeperCluster ' + string(params.metadata.name) + '. To keep that, delete with --cascade=orphan. To delete both, first remove ' +
        'the label, from your manifests too: kubectl label namespaces ' + request.namespace + ' webhook.zookeeper.pravega.io/protect-'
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: zookeeper-webhook-protect-in-namespace
  labels:
    app.kubernetes.io/name: zookeeper-webhook
spec:
  policyName: zookeeper-webhook-protect-owner
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
