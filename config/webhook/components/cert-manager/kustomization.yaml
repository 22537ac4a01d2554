# cert-manager issues the certificate and injects its CA, in place of the self-managed CA.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - certificates.yaml
patches:
  - target:
      kind: Deployment
      name: zookeeper-webhook
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --cert-dir=/etc/zookeeper-webhook/tls
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --inject-ca-from=$(POD_NAMESPACE)/zookeeper-webhook
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value:
          - name: tls
            mountPath: /etc/zookeeper-webhook/tls
            readOnly: true
      - op: add
        path: /spec/template/spec/volumes
        value:
          - name: tls
            secret:
              defaultMode: 420
              secretName: zookeeper-webhook-tls
  - target:
      group: admissionregistration.k8s.io
      name: zookeeper-webhook
    patch: |
      - op: add
        path: /metadata/annotations/cert-manager.io~1inject-ca-from
        value: zookeeper-webhook/zookeeper-webhook
  - target:
      group: rbac.authorization.k8s.io
      name: zookeeper-webhook-ca
    patch: |
      $patch: delete
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata:
        name: zookeeper-webhook-ca
