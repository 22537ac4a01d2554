# Values for each setting. Some only spell another differently, or spell out a default.
replicas: [1, 2, 3, 3, 4, 5]
maxUnavailableReplicas: [1, 2]
triggerRollingRestart: [true, false, false]
image.repository: [pravega/zookeeper, example.com/zookeeper]
image.tag: [0.2.14, 0.2.15, latest]
image.pullPolicy: [Always, IfNotPresent]
labels: [{}, {team: a}, {team: b}, {app: other}, {kind: mine}, {tier: db}]
pod.labels: [{}, {team: a}, {tier: db}, {kind: mine}]
pod.annotations: [{}, {revision: "1"}, {revision: "2"}]
pod.nodeSelector: [{}, {disk: ssd}]
pod.affinity:
  - {}
  - {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {a: b}}}]}}
pod.topologySpreadConstraints: [[], [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]]
pod.resources:
  - {}
  - {limits: {}}
  - {limits: {memory: 2Gi}}
  - {limits: {memory: 2048Mi}}
  - {limits: {memory: "2147483648"}}
  - {limits: {memory: 2Gi}, requests: {memory: 2Gi}}
  - {requests: {cpu: 500m}}
  - {requests: {cpu: "0.5"}}
pod.tolerations: [[], [{key: a, operator: Exists}], [{key: a}], [{key: a, operator: Equal}]]
pod.env:
  - []
  - [{name: A, value: "1"}]
  - [{name: A, value: "2"}]
  - [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
  - [{name: A, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}]
pod.securityContext: [{}, {fsGroup: 1000}, {runAsUser: 1000, fsGroup: 1000}]
pod.terminationGracePeriodSeconds: [0, 30, 60]
pod.serviceAccountName: [default, zookeeper, other]
pod.imagePullSecrets: [[], [{name: a}], [{name: b}]]
ports:
  - [{name: client, containerPort: 2181}]
  - [{name: client, containerPort: 2181, protocol: TCP}]
  - [{name: client, containerPort: 12181}]
  - [{name: metrics, containerPort: 7001}]
  - [{name: admin-server, containerPort: 8081}]
  - [{name: quorum, containerPort: 2889}]
  - [{name: jmx, containerPort: 9010}]
probes.readinessProbe:
  - {initialDelaySeconds: 10, periodSeconds: 10, failureThreshold: 3, successThreshold: 1, timeoutSeconds: 10}
  - {initialDelaySeconds: 10, periodSeconds: 0, failureThreshold: 0, successThreshold: 0, timeoutSeconds: 10}
  - {timeoutSeconds: 20}
probes.livenessProbe:
  - {initialDelaySeconds: 10, periodSeconds: 10, failureThreshold: 3, timeoutSeconds: 10}
  - {initialDelaySeconds: 10, periodSeconds: 10, failureThreshold: 3, successThreshold: 2, timeoutSeconds: 10}
  - {timeoutSeconds: 20}
containers:
  - []
  - [{name: side, image: "busybox:1"}]
  - [{name: side, image: "busybox:1", imagePullPolicy: IfNotPresent, terminationMessagePolicy: File}]
  - [{name: side, image: "busybox:2", ports: [{containerPort: 9141}]}]
initContainers: [[], [{name: first, image: busybox}], [{name: first, image: busybox, imagePullPolicy: Always}]]
volumes:
  - [{name: extra, emptyDir: {}}]
  - [{name: extra, configMap: {name: extra}}]
  - [{name: extra, configMap: {name: extra, defaultMode: 420}}]
volumeMounts: [[], [{name: data, mountPath: /more}], [{name: conf, mountPath: /more, readOnly: false}]]
config.tickTime: [0, 2000, 3000]
config.snapCount: [10000, 20000]
config.maxCnxns: [0, 100]
config.quorumListenOnAllIPs: [true, false]
config.additionalConfig: [{}, {tcpKeepAlive: "true"}, {tcpKeepAlive: "true", cnxTimeout: "6000"}, {skipACL: "no"}]
kubernetesClusterDomain: [cluster.local, example.org]
domainName: [example.com, example.com., example.org]
adminServerService.external: [true, false]
adminServerService.annotations: [{}, {a: b}, {a: c}]
clientService.annotations: [{}, {a: b}, {a: c}]
headlessService.annotations: [{}, {a: b}, {external-dns.alpha.kubernetes.io/hostname: zk.example.net}]
storageType: [persistence, persistence, Persistence, ephemeral]
ephemeral: [{}, {emptydirvolumesource: {sizeLimit: 1Gi}}, {emptydirvolumesource: {medium: Memory}}]
persistence.reclaimPolicy: [Delete, Delete, Retain]
persistence.annotations: [{}, {backup: daily}]
persistence.spec.storageClassName: [fast, slow]
persistence.spec.accessModes: [[ReadWriteOnce], [ReadWriteMany]]
persistence.spec.resources: [{requests: {storage: 20Gi}}, {requests: {storage: 5Gi}}, {requests: {storage: 50Gi}}]
