# The name of every object. The webhook serves a whole cluster, so install it once.
name: zookeeper-webhook
# Labels for every object and pod. No selector uses them, so they can change.
commonLabels: {}

image:
  # No image is published: push one with `make image`.
  repository: zookeeper-webhook
  # The chart's appVersion if empty.
  tag: ""
  # Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
# Secrets for your registry, each as `{name: NAME}`.
imagePullSecrets: []

defaultImage:
  # The repository of clusters that name none. "" leaves that field to the operator.
  # If unset, pravega/zookeeper, unless the CRD is a fork's.
  repository: null
  # Their tag, likewise. If unset, 0.2.14, unless the CRD is a fork's.
  tag: null

# The known image that each image of your own is built on, as `{registry.example/zk: "pravega/zookeeper:0.2.15"}`.
imageBases: {}

# Also judge by what surrounds a cluster: other objects, quotas, storage and nodes. This grants read rights in all namespaces,
# and none on Secrets. Without it, a namespace's annotations set no severities.
clusterChecks: true
# Write the findings on a real write as Events on the ZookeeperCluster. This grants the right to write Events in all namespaces.
events: true
# Refuse to delete a cluster, a Namespace or a CRD that has the label `webhook.zookeeper.pravega.io/protect=true`.
deletionProtection: true
# Turn every denial into a warning, for a first roll-out.
warnOnly: false
# Severities by rule ID: deny, warn or "off". An ID that the webhook would refuse fails the rendering.
rules: {}
# Whose rules judge the operator's children. The cluster's own release if empty.
kubernetesVersion: ""
# More arguments for `webhook serve`. The chart does not check them.
extraArgs: []

solrClouds:
  # Also judge the ensemble that a SolrCloud provides. A SolrCloud's write goes on if no replica answers.
  enabled: false

# What a change of a spec gets while no replica answers: Fail or Ignore. The operator and a deletion never wait.
failurePolicy: Fail
# The operator's ServiceAccounts, each as NAMESPACE/NAME, whose updates go on while no replica answers.
# One called zookeeper-operator that may update clusters in every namespace needs no entry.
operatorServiceAccounts: []
# How long the API server waits for an answer, from 1 to 30.
timeoutSeconds: 5
# The namespaces that are checked.
namespaceSelector:
  matchExpressions:
    - key: webhook.zookeeper.pravega.io/ignore
      operator: DoesNotExist
# The objects that are checked, by their labels. Whoever writes an object can then opt out.
objectSelector: {}
# More CEL conditions that a ZookeeperCluster's create or update must meet to be checked, each with `name` and `expression`.
extraMatchConditions: []
# Annotations for both webhook configurations. They also get `admissions.enforcer/disabled: "true"`, for AKS, unless you set that.
webhookAnnotations: {}

certificates:
  # self-managed, cert-manager or files.
  source: self-managed
  # For cert-manager: your own issuer, with `name`, `kind` and `group`. It must put its CA in the Secret's ca.crt.
  # If empty, the chart makes a CA.
  issuerRef: {}
  # For files: a Secret with tls.crt, tls.key and ca.crt.
  secretName: ""
  # For files: the CA, as PEM.
  caBundle: ""

conversion:
  # Serve v2alpha1 beside v1beta1.
  enabled: false
  # false if you apply the output of `webhook crd` yourself. The webhook then only keeps its caBundle current.
  manageCRD: true
  # Make `helm uninstall` fail while the CRD still converts through the webhook.
  guardUninstall: true

# The HTTPS port. A private GKE cluster lets its API server through only to 443 and 10250: use 10250.
port: 9443
# The port of the probes.
healthPort: 8081
# The port of /metrics.
metricsPort: 8080
# For EKS with a network plugin that the API server cannot reach. Choose ports that are free on the nodes.
hostNetwork: false

networkPolicy:
  # Allow the webhook's pods the traffic below, and no other. Most network plugins apply no policy with hostNetwork.
  enabled: false
  # The peers that may call `port`. Anyone if empty, since the API server's address differs from cluster to cluster.
  webhookFrom: []
  # The peers that may read the metrics. Anyone if empty.
  metricsFrom: []
  # Egress rules, which must let it reach the API server. If empty, TCP ports 443, 6443 and 8443 of any address.
  egress: []

serviceAccount:
  # Annotations for the ServiceAccount.
  annotations: {}

# How many pods serve.
replicas: 2
# The container's requests and limits.
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    cpu: "1"
    memory: 256Mi
# Laid over `runAsNonRoot: true` and the RuntimeDefault seccomp profile; null removes a field.
# The chart names no user ID, so OpenShift can assign one.
podSecurityContext: {}
# Laid over the container's read-only root, with no privilege escalation and no capabilities; null removes a field.
securityContext: {}
# The pods' priority class.
priorityClassName: ""
# The pods' node selector.
nodeSelector: {}
# The pods' tolerations.
tolerations: []
# The pods' affinity.
affinity: {}
# One with no labelSelector gets the webhook's. If empty, the pods prefer different nodes.
topologySpreadConstraints: []
# More labels for the webhook's pods.
podLabels: {}
# Annotations for the webhook's pods.
podAnnotations: {}

monitoring:
  # Add a ServiceMonitor. This needs the Prometheus operator's CRDs.
  serviceMonitor: false
  # Add a PrometheusRule, likewise. Something must scrape the metrics, or ZookeeperWebhookDown fires.
  alerts: false
  # Labels for your Prometheus to select both by.
  labels: {}
