# The name of every object. The webhook serves a whole cluster, so install it once.
name: zookeeper-webhook

image:
  # No image is published: push one with "make image".
  repository: zookeeper-webhook
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The image of clusters that name none. "" leaves that field to the operator, as forks need.
defaultImage:
  repository: pravega/zookeeper
  tag: 0.2.14

# Turn every denial into a warning, for a first roll-out.
warnOnly: false
# Severities by rule ID: deny, warn or "off".
rules: {}
# Whose rules judge the operator's children. The cluster's own release if empty.
kubernetesVersion: ""
extraArgs: []

# What a change of a spec gets while no replica answers: Fail or Ignore.
failurePolicy: Fail
timeoutSeconds: 5
namespaceSelector:
  matchExpressions:
    - key: webhook.zookeeper.pravega.io/ignore
      operator: DoesNotExist
extraMatchConditions: []

certificates:
  # self-managed, cert-manager or files.
  source: self-managed
  # For files: a Secret with tls.crt, tls.key and ca.crt, and the CA as PEM.
  secretName: ""
  caBundle: ""

conversion:
  # Serve v2alpha1 beside v1beta1.
  enabled: false
  # false if you apply the output of "webhook crd" yourself.
  manageCRD: true
  # Make "helm uninstall" fail while the CRD still converts through the webhook.
  guardUninstall: true

# A private GKE cluster lets its API server through only to 443 and 10250: use 10250.
port: 9443
healthPort: 8081
metricsPort: 8080
# For EKS with a network plugin that the API server cannot reach. Choose ports that are free on the nodes.
hostNetwork: false

replicas: 2
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    cpu: "1"
    memory: 256Mi
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

# Both need the Prometheus operator's CRDs.
monitoring:
  serviceMonitor: false
  alerts: false
  # For your Prometheus to select them by.
  labels: {}
