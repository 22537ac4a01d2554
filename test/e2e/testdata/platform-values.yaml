commonLabels:
  team: platform
  cost: shared
  app.kubernetes.io/name: must-not-win
port: 10250
conversion:
  enabled: true
solrClouds:
  enabled: true
monitoring:
  serviceMonitor: true
  alerts: true
  labels:
    cost: monitoring
certificates:
  source: cert-manager
  issuerRef: {name: company, kind: ClusterIssuer}
serviceAccount:
  annotations:
    role: reader
webhookAnnotations:
  argocd.argoproj.io/sync-wave: "1"
objectSelector:
  matchLabels:
    checked: "yes"
podSecurityContext:
  runAsUser: 1000660000
  seccompProfile: null
securityContext:
  readOnlyRootFilesystem: false
  capabilities:
    add: [NET_BIND_SERVICE]
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}
  - {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {team: platform}}}
networkPolicy:
  enabled: true
  webhookFrom:
    - ipBlock: {cidr: 192.0.2.0/28}
  metricsFrom:
    - namespaceSelector: {matchLabels: {role: monitoring}}
  egress:
    - to:
        - ipBlock: {cidr: 192.0.2.0/28}
