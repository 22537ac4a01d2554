# The name of every object. The webhook serves a whole cluster, so install it once.
name: zookeeper-webhook
# Labels for every object and pod. No selector uses them, so they can change.
commonLabels: {}

image:
  # No image is published: push one with `make image`.
  repository: zookeeper-webhook
  # The chart's appVersion if empty.
  tag: ""
  # Pins the image, as `sha256:…`. It takes precedence over the tag.
  digest: ""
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

# Also check what surrounds a cluster: other objects, quotas, storage and nodes. This grants read rights in all namespaces,
# and none on Secrets. Without it, a namespace's annotations set no severities.
clusterChecks: true
# Limit the cluster checks, and what the monitor reads, to these existing namespaces. Each gets a Role. If empty, all namespaces.
clusterChecksIn: []
# Write the findings on a real write as Events on the ZookeeperCluster. This grants the right to write Events in all namespaces.
events: true
# Refuse to delete a cluster, a Namespace or a CRD that has the label `webhook.zookeeper.pravega.io/protect=true`,
# and the ZookeeperCluster CRD while it stores v2alpha1.
deletionProtection: true
# Turn every denial into a warning, for a first roll-out.
warnOnly: false
# Severities by rule ID: deny, warn or "off". An ID that the webhook would refuse fails the rendering.
rules: {}
# The Kubernetes release whose validation applies to the operator's objects. The cluster's own release if empty.
kubernetesVersion: ""
# More arguments for `webhook serve`. The chart does not check them.
extraArgs: []
# More environment variables for every container.
extraEnv: []
# The URL of this project's `docs` folder. Messages and alerts then link to the procedures that they name.
docsURL: ""

monitor:
  # Audit all clusters repeatedly, and export the results as metrics.
  enabled: false
  # The time between audits.
  interval: 1m
  # The existing namespaces in which the monitor asks the members. It may forward a port to any pod in them.
  askMembersIn: []
  # More arguments for `webhook audit`.
  extraArgs: []
  serviceAccount:
    # false to use an existing ServiceAccount.
    create: true
    # Its name. If empty, `name` with the suffix -monitor.
    name: ""
    # Its annotations.
    annotations: {}
  # The monitor's requests and limits.
  resources:
    requests:
      cpu: 50m
      memory: 128Mi
    limits:
      cpu: "1"
      memory: 256Mi

solrClouds:
  # Also check the ensemble that a SolrCloud provides. A SolrCloud's write goes on if no replica answers.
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
  # Allow the chart's pods the traffic below, and no other. Most network plugins apply no policy with hostNetwork.
  enabled: false
  # The peers that may call `port`. Anyone if empty, since the API server's address differs from cluster to cluster.
  webhookFrom: []
  # The peers that may read the metrics. Anyone if empty.
  metricsFrom: []
  # Egress rules, which must let it reach the API server. If empty, TCP ports 443, 6443 and 8443 of any address.
  egress: []

serviceAccount:
  # false to use an existing ServiceAccount for the webhook. The chart still binds its roles.
  create: true
  # Its name. If empty, `name`.
  name: ""
  # Its annotations.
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
# The pods' node selector, besides `kubernetes.io/os: linux`.
nodeSelector: {}
# The pods' tolerations.
tolerations: []
# The webhook's affinity. The monitor and the hooks get only its nodeAffinity.
affinity: {}
# One with no labelSelector gets the webhook's. If empty, the pods prefer different nodes.
topologySpreadConstraints: []
# More labels for every pod. They also get `sidecar.istio.io/inject: "false"`, unless you set that.
podLabels: {}
# Annotations for every pod.
podAnnotations: {}

monitoring:
  # Add ServiceMonitors for the webhook and the monitor. This needs the Prometheus operator's CRDs.
  serviceMonitor: false
  # Add their PrometheusRules, likewise. Something must scrape the metrics, or ZookeeperWebhookDown fires.
  alerts: false
  # Add the monitor's Grafana dashboard, as a ConfigMap with the label `grafana_dashboard: "1"`.
  dashboard: false
  # Labels for your Prometheus and Grafana to select them by.
  labels: {}
