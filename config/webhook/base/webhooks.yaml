apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: zookeeper-webhook
  labels:
    app.kubernetes.io/name: zookeeper-webhook
  annotations:
    # AKS would otherwise rewrite each namespaceSelector, and the next server-side apply would conflict with it.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: default.webhook.zookeeper.pravega.io
    # The operator applies the same defaults if this fails.
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: zookeeper-webhook
        namespace: zookeeper-webhook
        port: 9443
        path: /mutate
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    matchPolicy: Equivalent
    rules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: [v1beta1]
        resources: [zookeeperclusters]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: webhook.zookeeper.pravega.io/ignore
        operator: DoesNotExist
    # These keep deletions, finalizers, labels and annotations working while the webhook is down.
    matchConditions:
      # Only the stored object's timestamp can be trusted: a server-side apply can create an object with one.
      - name: not-being-deleted
        expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
      - name: spec-changed
        expression: oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != oldObject.spec)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: zookeeper-webhook
  labels:
    app.kubernetes.io/name: zookeeper-webhook
  annotations:
    # AKS would otherwise rewrite each namespaceSelector, and the next server-side apply would conflict with it.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: validate.webhook.zookeeper.pravega.io
    failurePolicy: Fail
    clientConfig:
      service:
        name: zookeeper-webhook
        namespace: zookeeper-webhook
        port: 9443
        path: /validate
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    matchPolicy: Equivalent
    rules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: [v1beta1]
        resources: [zookeeperclusters]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: webhook.zookeeper.pravega.io/ignore
        operator: DoesNotExist
    # These keep deletions, finalizers, labels and annotations working while the webhook is down.
    matchConditions:
      # A write that leaves a terminating object no finalizer deletes it and stores nothing, unless it has a grace period.
      # Only the stored object's timestamp can be trusted: a server-side apply can create an object with one.
      - name: stays-stored
        expression: >-
          oldObject == null || !has(oldObject.metadata.deletionTimestamp) ||
          (has(object.metadata.finalizers) && size(object.metadata.finalizers) > 0) ||
          (has(oldObject.metadata.deletionGracePeriodSeconds) && oldObject.metadata.deletionGracePeriodSeconds != 0)
      - name: spec-changed
        expression: oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != oldObject.spec)
      - name: not-by-a-controller
        expression: >-
          !(oldObject != null && (
          request.userInfo.username.matches('^system:serviceaccount:[^:]+:zookeeper-operator$') &&
          authorizer.group('zookeeper.pravega.io').resource('zookeeperclusters').check('update').allowed()))
      # The next two entries take the updates of a cluster that is being deleted, and those that Helm could answer by deleting it.
      # Any tenant can send such an update, so it must still wait for an answer if it may hold a value that stops the operator for
      # everyone. Every such value is an integer beyond 32 bits, or a quantity that is very long or has an odd exponent.
      - name: must-wait
        expression: >-
          oldObject == null || !(has(oldObject.metadata.deletionTimestamp) ||
          [request.?options.?fieldManager.orValue('')].exists(manager, manager == 'helm-controller' ||
          !manager.matches('^(kubectl|kustomize-controller|argocd|$)') &&
          ['meta.helm.sh/release-name', 'meta.helm.sh/release-namespace'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key] ||
          manager.contains('helm') && object.metadata.?annotations[?key].hasValue() &&
          !oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.manager == manager &&
          entry.?fieldsV1[?'f:metadata'][?'f:annotations'][?('f:' + key)].hasValue())))) ||
          has(object.spec) && ['%s'.format([object.spec])].exists(text, size(text) > 200000 || text.matches(
          r'[:\[ ]-?([2-9][0-9]{9}|[0-9]{11,})[,.}\]]|"[-+]?[0-9.]+[eE][-+]?([0-9]*[.]|[0-9]{4})[0-9]*"|[0-9]{100}'))
  # The operator still reads an object that is being deleted, so that must not take a value which it cannot decode.
  # Nothing else is refused here, and a failed call is ignored, so that no deletion waits for the webhook.
  - name: terminating.webhook.zookeeper.pravega.io
    failurePolicy: Ignore
    clientConfig:
      service:
        name: zookeeper-webhook
        namespace: zookeeper-webhook
        port: 9443
        path: /validate
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 2
    matchPolicy: Equivalent
    rules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: [v1beta1]
        resources: [zookeeperclusters]
        operations: [UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: webhook.zookeeper.pravega.io/ignore
        operator: DoesNotExist
    matchConditions:
      - name: being-deleted
        expression: has(oldObject.metadata.deletionTimestamp)
      - name: stays-stored
        expression: >-
          oldObject == null || !has(oldObject.metadata.deletionTimestamp) ||
          (has(object.metadata.finalizers) && size(object.metadata.finalizers) > 0) ||
          (has(oldObject.metadata.deletionGracePeriodSeconds) && oldObject.metadata.deletionGracePeriodSeconds != 0)
      - name: spec-changed
        expression: oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != oldObject.spec)
  # A refused write stops the operator's whole reconcile, and may make Helm or Flux delete the cluster.
  # So these updates are checked like any other, but go on while no replica answers.
  - name: controllers.webhook.zookeeper.pravega.io
    failurePolicy: Ignore
    clientConfig:
      service:
        name: zookeeper-webhook
        namespace: zookeeper-webhook
        port: 9443
        path: /validate
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    matchPolicy: Equivalent
    rules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: [v1beta1]
        resources: [zookeeperclusters]
        operations: [UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: webhook.zookeeper.pravega.io/ignore
        operator: DoesNotExist
    matchConditions:
      - name: not-being-deleted
        expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
      - name: spec-changed
        expression: oldObject == null || has(object.spec) != has(oldObject.spec) || (has(object.spec) && object.spec != oldObject.spec)
      # A tenant can make an account of the operator's name, but cannot give it the right to update clusters in every namespace.
      # The rest matches Flux, whichever account it writes as, and a Helm operation that may be adopting the cluster.
      - name: by-a-controller
        expression: >-
          (request.userInfo.username.matches('^system:serviceaccount:[^:]+:zookeeper-operator$') &&
          authorizer.group('zookeeper.pravega.io').resource('zookeeperclusters').check('update').allowed()) ||
          [request.?options.?fieldManager.orValue('')].exists(manager, manager == 'helm-controller' ||
          !manager.matches('^(kubectl|kustomize-controller|argocd|$)') &&
          ['meta.helm.sh/release-name', 'meta.helm.sh/release-namespace'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key] ||
          manager.contains('helm') && object.metadata.?annotations[?key].hasValue() &&
          !oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.manager == manager &&
          entry.?fieldsV1[?'f:metadata'][?'f:annotations'][?('f:' + key)].hasValue())))
  # This only warns of the data that a deletion loses. Nobody reads the warnings that Kubernetes' own controllers get.
  - name: delete.webhook.zookeeper.pravega.io
    failurePolicy: Ignore
    clientConfig:
      service:
        name: zookeeper-webhook
        namespace: zookeeper-webhook
        port: 9443
        path: /validate
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 2
    matchPolicy: Equivalent
    rules:
      - apiGroups: [zookeeper.pravega.io]
        apiVersions: [v1beta1]
        resources: [zookeeperclusters]
        operations: [DELETE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: webhook.zookeeper.pravega.io/ignore
        operator: DoesNotExist
    matchConditions:
      - name: not-being-deleted
        expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
      - name: not-by-kubernetes
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector', 'system:serviceaccount:kube-system:namespace-controller'])
