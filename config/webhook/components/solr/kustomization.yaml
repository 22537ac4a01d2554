# Also checks the ZooKeeper ensemble that a SolrCloud provides. A SolrCloud never waits for the webhook.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: ValidatingWebhookConfiguration
      name: zookeeper-webhook
    patch: |
      - op: add
        path: /webhooks/-
        value:
          name: solrclouds.webhook.zookeeper.pravega.io
          failurePolicy: Ignore
          clientConfig:
            service:
              name: zookeeper-webhook
              namespace: zookeeper-webhook
              port: 9443
              path: /validate-solrcloud
          admissionReviewVersions: [v1]
          sideEffects: None
          timeoutSeconds: 5
          matchPolicy: Equivalent
          rules:
            - apiGroups: [solr.apache.org]
              apiVersions: [v1beta1]
              resources: [solrclouds]
              operations: [CREATE, UPDATE]
              scope: Namespaced
          namespaceSelector:
            matchExpressions:
              - key: webhook.zookeeper.pravega.io/ignore
                operator: DoesNotExist
          objectSelector: {}
          matchConditions:
            - name: not-being-deleted
              expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
      - op: add
        path: /webhooks/-
        value:
          name: delete-solrclouds.webhook.zookeeper.pravega.io
          failurePolicy: Ignore
          clientConfig:
            service:
              name: zookeeper-webhook
              namespace: zookeeper-webhook
              port: 9443
              path: /validate-solrcloud
          admissionReviewVersions: [v1]
          sideEffects: None
          timeoutSeconds: 2
          matchPolicy: Equivalent
          rules:
            - apiGroups: [solr.apache.org]
              apiVersions: [v1beta1]
              resources: [solrclouds]
              operations: [DELETE]
              scope: Namespaced
          namespaceSelector:
            matchExpressions:
              - key: webhook.zookeeper.pravega.io/ignore
                operator: DoesNotExist
          objectSelector: {}
          matchConditions:
            - name: not-being-deleted
              expression: oldObject == null || !has(oldObject.metadata.deletionTimestamp)
            - name: not-by-kubernetes
              expression: >-
                !(request.userInfo.username in ['system:kube-controller-manager',
                'system:serviceaccount:kube-system:generic-garbage-collector', 'system:serviceaccount:kube-system:namespace-controller'])
