# Every rule stands in one of the four parts of this file.

# The rule's example is taken from the registry, with one member unless it or "with" says otherwise.
#   only:         the one stand-in on which the rule says this, or on which this is the remedy
#   with:         a merge patch that fits the example to a node, or turns it into another of the same kind
#   fails:        a regular expression for the symptom, in the pods' states, events and logs
#   remedy:       a merge patch on top of that, which must silence the rule and work. STAND-IN names the image under trial.
#   afterRestart: the symptom shows only once a member has restarted
trials:
  - rule: image-reference
    fails: InvalidImageName
    remedy: STAND-IN
  - rule: cluster-domain
    fails: zookeeper ended with 1 
    remedy: 'spec: {kubernetesClusterDomain: null}'
  - rule: heap-invalid
    only: default
    fails: Invalid maximum heap size
    remedy: 'spec: {pod: {env: [{name: ZK_SERVER_HEAP, value: "2048"}]}}'
  - rule: config-range
    with: 'spec: {replicas: 3}'
    fails: no session|is not ready
    remedy: 'spec: {config: {initLimit: 10}}'
  - rule: session-timeouts
    fails: minSessionTimeout must not be larger
    remedy: 'spec: {config: {maxSessionTimeout: 120000}}'
  - rule: config-syntax
    fails: Malformed \\uxxxx
    remedy: 'spec: {config: {additionalConfig: {audit.dir: /data/users}}}'
  - rule: config-fatal
    fails: must be in a separate dynamic config file
    remedy: 'spec: {config: {additionalConfig: null}}'
  - rule: empty-dir-medium
    fails: unknown storage medium
    remedy: 'spec: {ephemeral: {emptydirvolumesource: {medium: Memory}}}'
  - rule: empty-node-term
    fails: didn't match Pod's node affinity
    remedy: 'spec: {pod: {affinity: null}}'
  - rule: node-comparison
    fails: didn't match Pod's node affinity
    remedy: >-
      spec: {pod: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:
      [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}}}}}
  - rule: config-needs-image
    only: default
    fails: SSL isn't supported in NIOServerCnxn
    remedy: 'spec: {image: {tag: 0.2.15}, config: {additionalConfig: {serverCnxnFactory: org.apache.zookeeper.server.NettyServerCnxnFactory}}}'
  - rule: config-needs-image
    only: adobe
    fails: SSL isn't supported in NIOServerCnxn
    remedy: 'spec: {config: {additionalConfig: {serverCnxnFactory: org.apache.zookeeper.server.NettyServerCnxnFactory}}}'
  - rule: tick-too-short
    with: 'spec: {replicas: 3}'
    fails: no session|is not ready|no write
    remedy: 'spec: {config: {tickTime: 2000}}'
  - rule: port-in-use
    with: 'spec: {containers: [{name: proxy, image: "pravega/zookeeper:0.2.14", command: [socat, "tcp-listen:2181,fork", /dev/null], ports: [{containerPort: 2181}]}]}'
    fails: Address already in use
    remedy: 'spec: {containers: [{name: proxy, image: "pravega/zookeeper:0.2.14", command: [socat, "tcp-listen:8081,fork", /dev/null], ports: [{containerPort: 8081}]}]}'
  - rule: undeclared-port
    with: 'spec: {containers: [{name: exporter, image: "pravega/zookeeper:0.2.14", command: [socat, "tcp-listen:9100,fork", /dev/null], readinessProbe: {tcpSocket: {port: http}}}]}'
    fails: Readiness probe errored
    remedy: 'spec: {containers: [{name: exporter, image: "pravega/zookeeper:0.2.14", command: [socat, "tcp-listen:9100,fork", /dev/null], readinessProbe: {tcpSocket: {port: 9100}}}]}'
  - rule: tcp-lifecycle-hook
    with: 'spec: {pod: {terminationGracePeriodSeconds: 2}, containers: [{name: proxy, image: "pravega/zookeeper:0.2.14", command: [sleep, infinity], lifecycle: {postStart: {tcpSocket: {port: 80}}}}]}'
    fails: FailedPostStartHook
    remedy: 'spec: {containers: [{name: proxy, image: "pravega/zookeeper:0.2.14", command: [sleep, infinity], lifecycle: {postStart: {exec: {command: [sleep, "0"]}}}}]}'
  - rule: probe-defaults-lost
    with: 'spec: {replicas: 3}'
    fails: timed out after 1s
    remedy: 'spec: {probes: {readinessProbe: {timeoutSeconds: 10}}}'
  - rule: config-overridden
    with: 'spec: {replicas: 3, config: {additionalConfig: {skipACL: null, dynamicConfigFile: /data/other.dynamic}}}'
    afterRestart: true
    fails: "cat: /data/other.dynamic: No such file"
    remedy: 'spec: {config: {additionalConfig: null}}'
  # The flags fill the heap at once, as data would in time.
  - rule: heap-over-limit
    only: default
    with: 'spec: {replicas: 3, pod: {env: [{name: JVMFLAGS, value: "-XX:InitialRAMPercentage=100 -XX:MaxRAM=4g -XX:+AlwaysPreTouch"}]}}'
    fails: OOMKilled
    remedy: 'spec: {pod: {env: [{name: JVMFLAGS, value: "-XX:InitialRAMPercentage=100 -XX:MaxRAM=4g -XX:+AlwaysPreTouch"}, {name: ZK_SERVER_HEAP, value: "384"}]}}'
  - rule: heap-over-limit
    only: adobe
    with: 'spec: {replicas: 3, pod: {env: [{name: JVMFLAGS, value: "-Xms600m -XX:+AlwaysPreTouch"}]}}'
    fails: OOMKilled
    remedy: 'spec: {pod: {env: [{name: JVMFLAGS, value: "-Xms384m -XX:+AlwaysPreTouch"}]}}'
  - rule: heap-invalid
    name: by two sizes
    with: 'spec: {pod: {env: [{name: JVMFLAGS, value: "-Xms2g -Xmx1g"}]}}'
    fails: Initial heap size set to a larger value than the maximum
    remedy: 'spec: {pod: {env: [{name: JVMFLAGS, value: "-Xms1g -Xmx1g"}]}}'
  - rule: too-little-to-start
    only: adobe
    with: 'spec: {pod: {env: null}}'
    fails: OOMKilled|GC triggered before VM initialization
    remedy: 'spec: {pod: {resources: {requests: {cpu: 10m}, limits: {memory: 512Mi, cpu: 250m}}}}'
  - rule: too-little-to-start
    name: by a heap of one region
    only: adobe
    with: 'spec: {pod: {resources: null, env: [{name: JVMFLAGS, value: -Xmx16m}]}}'
    fails: OutOfMemoryError|GC triggered before VM initialization
    remedy: 'spec: {pod: {env: [{name: JVMFLAGS, value: -Xmx128m}]}}'
  - rule: jvm-option-invalid
    name: by an option of a later Java
    only: default
    with: 'spec: {pod: {env: [{name: JVMFLAGS, value: "-XX:MinHeapSize=64m"}]}}'
    fails: Unrecognized VM option 'MinHeapSize
    remedy: 'spec: {pod: {env: null}}'
  - rule: jvm-option-invalid
    name: by a second collector
    only: adobe
    with: 'spec: {pod: {env: [{name: JVMFLAGS, value: "-XX:+UseSerialGC"}]}}'
    fails: Multiple garbage collectors selected
    remedy: 'spec: {pod: {env: [{name: JVMFLAGS, value: "-XX:+UseSerialGC"}, {name: SERVER_JVMFLAGS, value: "-XX:-UseG1GC"}]}}'
  - rule: root-refused
    fails: runAsUser breaks non-root policy
    remedy: 'spec: {pod: {securityContext: {runAsUser: 1000, fsGroup: 1000}}}'
  - rule: root-refused
    name: in an init container
    with: >-
      spec: {pod: {securityContext: {runAsUser: 1000, fsGroup: 1000}},
      initContainers: [{name: own, image: "pravega/zookeeper:0.2.14", command: [sleep, "0"], securityContext: {runAsUser: 0}}]}
    fails: runAsUser breaks non-root policy
    remedy: >-
      spec: {initContainers: [{name: own, image: "pravega/zookeeper:0.2.14", command: [sleep, "0"],
      securityContext: {runAsUser: 0, runAsNonRoot: false}}]}
  - rule: user-cannot-start
    name: by the image's root
    with: 'spec: {pod: {securityContext: {runAsUser: null, runAsNonRoot: true}}}'
    fails: image will run as root
    remedy: 'spec: {pod: {securityContext: {runAsUser: 1000, fsGroup: 1000}}}'
  - rule: second-server
    name: as an init container
    with: 'spec: {containers: null, initContainers: [{name: restore, image: "pravega/zookeeper:0.2.14"}]}'
    fails: zookeeper waits with PodInitializing
    remedy: 'spec: {initContainers: [{name: restore, image: "pravega/zookeeper:0.2.14", command: [sleep, "0"]}]}'
  - rule: image-without-scripts
    fails: "zookeeperStart.sh: no such file"
    remedy: STAND-IN
  - rule: heap-invalid
    name: by an initial heap
    only: default
    with: 'spec: {pod: {env: [{name: SERVER_JVMFLAGS, value: -Xms2g}]}}'
    fails: Initial heap size set to a larger value than the maximum
    remedy: 'spec: {pod: {env: [{name: SERVER_JVMFLAGS, value: -Xms2g}, {name: ZK_SERVER_HEAP, value: "2048"}]}}'
  - rule: jvm-option-invalid
    fails: "Unrecognized option: -9"
    remedy: >-
      spec: {pod: {env: [{name: JAVA_TOOL_OPTIONS, value: '-XX:OnOutOfMemoryError="kill -9 %p"'}]}}
  - rule: jvm-option-doubtful
    fails: Unrecognized VM option 'UseG1Gc'
    remedy: 'spec: {pod: {env: [{name: JVMFLAGS, value: "-XX:+UseG1GC"}]}}'
  - rule: script-variable
    fails: "zkServer.sh: command not found"
    remedy: 'spec: {pod: {env: null}}'
  - rule: jmx-invalid
    fails: Address already in use
    remedy: 'spec: {pod: {env: [{name: JMXPORT, value: "9010"}]}}'
  - rule: jmx-invalid
    name: in every JVM
    with: >-
      spec: {replicas: 3, pod: {env: [{name: JAVA_TOOL_OPTIONS, value: "-Dcom.sun.management.jmxremote.port=9010
      -Dcom.sun.management.jmxremote.authenticate=false -Dcom.sun.management.jmxremote.ssl=false"}]}}
    fails: the voters are \[1\]
    remedy: >-
      spec: {pod: {env: [{name: SERVER_JVMFLAGS, value: "-Dcom.sun.management.jmxremote.port=9010
      -Dcom.sun.management.jmxremote.authenticate=false -Dcom.sun.management.jmxremote.ssl=false"}]}}
  - rule: mount-hides-files
    fails: "zookeeperStart.sh: no such file"
    remedy: 'spec: {volumeMounts: [{name: tools, mountPath: /tools}]}'
  - rule: mount-in-the-way
    fails: zookeeper ended with 2
    remedy: 'spec: {volumeMounts: [{name: extra, mountPath: /conf/extra}]}'
  - rule: file-not-mounted
    fails: No JAAS configuration section named 'Server' was found
    remedy: 'spec: {volumes: [{name: sasl, secret: {secretName: files}}], volumeMounts: [{name: sasl, mountPath: /sasl}]}'
  - rule: log-dir-not-kept
    afterRestart: true
    fails: an earlier znode is lost
    remedy: 'spec: {config: {additionalConfig: {dataLogDir: /data/txlog}}}'
  - rule: user-cannot-start
    fails: Permission denied
    remedy: 'spec: {pod: {securityContext: {fsGroup: 1000}}}'
  - rule: user-cannot-start
    name: by a group alone
    with: 'spec: {pod: {securityContext: {runAsUser: null, runAsGroup: 1000}}}'
    fails: is specified without user
    remedy: 'spec: {pod: {securityContext: {runAsUser: 1000, fsGroup: 1000}}}'
  - rule: mount-in-the-way
    name: by a subPath
    with: 'spec: {volumes: null, volumeMounts: [{name: data, mountPath: /backup, subPath: conf}]}'
    fails: zookeeper ended with 2
    remedy: 'spec: {volumeMounts: [{name: data, mountPath: /backup, subPath: backup}]}'
  - rule: heap-invalid
    name: by a limit in bytes
    only: default
    with: >-
      spec: {pod: {resources: {limits: {memory: 256Mi}}, env: [{name: ZK_SERVER_HEAP, valueFrom: {resourceFieldRef: {resource: limits.memory}}}]}}
    fails: Could not reserve enough space
    remedy: 'spec: {pod: {env: [{name: ZK_SERVER_HEAP, value: "192"}]}}'
  - rule: sysctl-forbidden
    fails: SysctlForbidden
    remedy: 'spec: {pod: {securityContext: null}}'
  - rule: config-needs-partner
    with: 'spec: {replicas: 3}'
    fails: the voters are \[1\]
    remedy: >-
      spec: {volumes: [{name: tls, secret: {secretName: files}}], volumeMounts: [{name: tls, mountPath: /tls}],
      config: {additionalConfig: {ssl.quorum.keyStore.location: /tls/key.pem, ssl.quorum.trustStore.location: /tls/trust.pem,
      ssl.quorum.hostnameVerification: "false"}}}
  - rule: operator-shut-out
    with: 'spec: {replicas: 3}'
    fails: Authentication scheme sasl is not available
    remedy: 'spec: {config: {additionalConfig: null}}'
  - rule: operator-shut-out
    name: by a leader that serves nobody
    with: 'spec: {replicas: 3, config: {additionalConfig: {sessionRequireClientSASLAuth: null, leaderServes: "no"}}}'
    fails: ZooKeeperServer not running
    remedy: 'spec: {config: {additionalConfig: null}}'
  - rule: too-little-to-start
    only: default
    fails: OOMKilled
    remedy: 'spec: {pod: {resources: {requests: {cpu: 10m}, limits: {memory: 256Mi, cpu: 250m}}, env: [{name: ZK_SERVER_HEAP, value: "192"}]}}'
  - rule: too-little-to-start
    name: by a CPU limit
    with: >-
      spec: {replicas: 3, probes: {readinessProbe: {timeoutSeconds: 6}},
      pod: {env: null, resources: {requests: {cpu: 10m}, limits: {memory: null, cpu: 50m}}}}
    fails: timed out after 6s
    remedy: 'spec: {pod: {resources: {limits: {cpu: 250m}}}}'
  - rule: probe-too-strict
    with: 'spec: {replicas: 3}'
    fails: timed out after 1s
    remedy: 'spec: {probes: {readinessProbe: {timeoutSeconds: 10}}}'
  - rule: cluster-domain-doubtful
    fails: zookeeper ended with 14
    remedy: 'spec: {kubernetesClusterDomain: cluster.local}'

# Rules about edits need a running ensemble first, so they are written in Go: the faults, then the safe ways.
scenarios:
  scale-down-loses-quorum: [TestScaleDown, TestGraceRaisedWithTheScaleDownComesTooLate, TestGraceRolledOutFirstSavesTheQuorum,
    TestScaleDownWhileTheHelperPrints, TestScaleDownWhileAMemberIsDown]
  scale-down-leaves-voter: [TestScaleDown, TestGraceRolledOutFirstLeavesNoVoter]
  quorum-security-in-one-roll: [TestQuorumTLSInOneRoll, TestQuorumSecurityInStages]
  scale-up-too-soon: [TestScaleUpOntoARemovedMembersClaim, TestScaleUpOnceTheClaimsAreGone]
  replicas-before-formed: [TestReplicasChangedBeforeTheEnsembleHasFormed]
  client-port-changed: [TestClientPortEditedAlone, TestProcedureChangeTheClientPort]
  log-dir-moved: [TestLogDirAddedAlone, TestLogDirMovedAlone, TestLogDirMovedByAnInitContainer]
  ephemeral-restart: [TestEphemeralRollingRestart, TestEphemeralRestartWithForcedSnapshots]
  scale-down-without-quorum: [TestScaleDownWaitsForTheQuorum]
  upgrade-failed: [TestRollbackAfterAFailedUpgrade, TestProcedureUndoAFailedUpgrade]
  upgrade-in-progress: [TestProcedureUndoAFailedUpgrade]
  netty-blocks-restart: [TestAFullStopWithNetty]
  max-buffer-lowered: [TestMaxBufferRemovedUnderALargeZnode]
  user-cannot-start: [TestANewUserUnderOnRootMismatch]
  heap-unbounded: [TestTheHeapWithNoMemoryLimit]
  address-changed: [TestPeerPortsNeverTakeEffect]
  scale-down-retains-disks: [TestScaleUpOntoARemovedMembersClaim]
  config-needs-restart: [TestPodAnnotationAppliesAConfigEdit]
  data-mount-shadowed: [TestHarmless]
  heap-variable-ignored: [TestHowTheHeapIsSized]
  second-server: [TestASidecarWithNoCommand]
  acl-not-enforced: [TestNoACLIsEnforced]

# These predict a member's failure too. docs/testing.md repeats them.
untried:
  block-volume: The stand-in provisioner has no block devices.
  shared-volume-name: The remedy is a storage class or a selector, and the fault needs volumes that an administrator made.
  pull-secrets-ignored: The stand-in registry asks for no credentials.
  budget-risks-quorum: A drain needs more than one node.
  image-downgrade: Whether an older ZooKeeper reads the files depends on what the newer one has written.

notAboutMembers:
  the API server or the operator stops first: [undecodable, too-large, child-refused]
  a value is ignored or replaced, and members run: [
    storage-type-changed, disk-shrunk, storage-class-changed, disk-grown, claim-change-ignored, budget-change-ignored,
    data-source-dropped, storage-type-unknown, storage-block-ignored, data-volume-ignored, stale-session-timeouts, config-reread,
    config-replaced, probe-threshold-ignored, access-modes-replaced, budget-below-one, zero-replaced, value-respelled, port-protocol-ignored,
    label-overwritten, external-domain, labels-change-ignored, config-needs-jvm]
  an edit does more than it seems to: [replicas-dropped, finalizer-stranded, image-reset, restart-flag-in-manifest]
  advice: [not-judged, admin-server-exposed, even-ensemble, large-ensemble, child-warning, unknown-rule, protection-misplaced]
