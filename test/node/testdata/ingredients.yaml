# What random manifests are made of: pieces of a spec, ordinary and risky alike. <a|b> is one of a and b.
# The Secret "files" has key.pem, trust.pem and jaas.conf.
env:
  - 'pod: {env: [{name: ZK_SERVER_HEAP, value: "<8|16|32|64|96|256|512|2048|0512|1g|>"}]}'
  - 'pod: {env: [{name: <JVMFLAGS|SERVER_JVMFLAGS|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|JDK_JAVA_OPTIONS>, value: "<-Xmx|-Xms><4m|48m|128m|512m|1g|2g>"}]}'
  - 'pod: {env: [{name: <JVMFLAGS|SERVER_JVMFLAGS>, value: "-Xms<32m|256m|1g> -Xmx<64m|256m|1g>"}]}'
  - 'pod: {env: [{name: <JVMFLAGS|SERVER_JVMFLAGS|JAVA_TOOL_OPTIONS>, value: "-XX:+Use<G1|Serial|Parallel|Z>GC"}]}'
  - 'pod: {env: [{name: <JVMFLAGS|SERVER_JVMFLAGS>, value: "-XX:<MaxGCPauseMillis=50|MaxRAMPercentage=75.0|+ExitOnOutOfMemoryError|+UseStringDeduplication|+DisableExplicitGC|ActiveProcessorCount=1>"}]}'
  - 'pod: {env: [{name: <JVMFLAGS|SERVER_JVMFLAGS>, value: "<-Xss64k|-Xss256k|-Xss1m|-Xmn16m|-XX:MaxMetaspaceSize=4m|-XX:MaxMetaspaceSize=128m|-XX:MaxDirectMemorySize=64m|-XX:ReservedCodeCacheSize=32m>"}]}'
  - 'pod: {env: [{name: <JVMFLAGS|SERVER_JVMFLAGS>, value: "<-XX:+UseG1Gc|-XX:UseG1GC|-XX:+MaxGCPauseMillis|-XX:+PrintGCDateStamps|-XX:+UseCGroupMemoryLimitForHeap|Xmx512m|-server|-verbose:gc>"}]}'
  - 'pod: {env: [{name: <JVMFLAGS|SERVER_JVMFLAGS>, value: "<-Xlog:gc:file=/data/gc.log|-Xlog:gc:file=/var/log/zk/gc.log|-Xloggc:/tmp/gc.log|-XX:HeapDumpPath=/dumps|-javaagent:/opt/jmx/agent.jar=7071:/opt/jmx/config.yaml>"}]}'
  - 'pod: {env: [{name: <JVMFLAGS|SERVER_JVMFLAGS>, value: "-D<jute.maxbuffer=8388608|jute.maxbuffer=64|jute.maxbuffer=8m|zookeeper.admin.enableServer=false|zookeeper.forceSync=no|java.net.preferIPv4Stack=true|networkaddress.cache.ttl=5|zookeeper.electionPortBindRetry=0>"}]}'
  - 'pod: {env: [{name: SERVER_JVMFLAGS, value: "-Dzookeeper.<4lw.commands.whitelist=*|4lw.commands.whitelist=stat|sessionRequireClientSASLAuth=true|skipACL=no|admin.serverPort=2181|extendedTypesEnabled=true>"}]}'
  - 'pod: {env: [{name: <JVMFLAGS|SERVER_JVMFLAGS>, value: "<-XX:-UseG1GC -XX:+UseSerialGC|-XX:MinHeapSize=32m|-XX:+UseConcMarkSweepGC|-XX:MaxPermSize=64m|-XX:-UseBiasedLocking|-XX:+DebugNonSafepoints|-d64>"}]}'
  - 'pod: {env: [{name: JMXPORT, value: "<9999|1099|2181|3888|7000|8080|jmx>"}]}'
  - 'pod: {env: [{name: <JMXDISABLE|JMXLOCALONLY|JMXAUTH|ZOO_NOEXEC|ZOO_DATADIR_AUTOCREATE_DISABLE>, value: "<true|false>"}]}'
  - 'pod: {env: [{name: <ZOO_LOG_DIR|ZOOPIDFILE|ZOOCFG|ZOOCFGDIR|JAVA_HOME|CLASSPATH|HOME|TMPDIR>, value: <zoo.cfg|/data/extra|/opt/missing>}]}'
  - 'pod: {env: [{name: <ZOO_LOG4J_PROP|ZOO_SERVERS|ZOO_MY_ID|CLUSTER_SIZE|DOMAIN|ROLE|TZ|LANG|ENVOY_SIDECAR_STATUS>, value: "<1|UTC|WARN,CONSOLE>"}]}'
  - 'pod: {env: [{name: PATH, value: "</usr/local/bin:/usr/bin:/bin|/extra:$(PATH)>"}]}'
  - 'pod: {env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]}'
  - 'pod: {env: [{name: ZK_SERVER_HEAP, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: <1Mi|"1">}}}]}'
mounts:
  - 'volumes: [{name: scratch, emptyDir: {}}], volumeMounts: [{name: scratch, mountPath: </tmp|/logs|/datalog|/var/log|/data/txlog|/data/version-2|/data/conf|/conf/extra|/home/zookeeper>}]'
  - 'volumes: [{name: cover, emptyDir: {}}], volumeMounts: [{name: cover, mountPath: </opt|/opt/libs|/opt/java|/opt/jmx|/usr/local|/usr/local/bin|/usr/local/share|/usr/bin|/lib|/etc|/etc/ssl|/run|/mnt/extra>}]'
  - 'volumes: [{name: memory, emptyDir: {medium: Memory}}], volumeMounts: [{name: memory, mountPath: </tmp|/dev/shm|/cache>, readOnly: <true|false>}]'
  - 'volumes: [{name: secret, secret: {secretName: files}}], volumeMounts: [{name: secret, mountPath: </secrets|/conf/secrets|/data/secrets|/data/version-2|/tmp|/logs|/etc/zookeeper>}]'
  - 'volumes: [{name: file, secret: {secretName: files}}], volumeMounts: [{name: file, subPath: jaas.conf, mountPath: </conf/jaas.conf|/etc/jaas.conf|/data/jaas.conf|/data/conf/jaas.conf|/data/myid|/opt/libs/jaas.conf|/usr/local/bin/extra.sh>}]'
  - 'volumeMounts: [{name: data, mountPath: </datalog|/logs|/backup>, subPath: <logs|version-2|conf>}]'
  - 'volumes: [{name: labels, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}], volumeMounts: [{name: labels, mountPath: /etc/podinfo}]'
  - >-
    volumes: [{name: sasl, secret: {secretName: files, defaultMode: <256|288|420>}}], volumeMounts: [{name: sasl, mountPath: /sasl}],
    pod: {env: [{name: SERVER_JVMFLAGS, value: "-Djava.security.auth.login.config=</sasl|/sasl|/conf>/jaas.conf"}]}
securityContext:
  - 'pod: {securityContext: {runAsUser: <0|1000|1001|65534>, fsGroup: <0|1000|2000>}}'
  - 'pod: {securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, runAsNonRoot: true}}'
  - 'pod: {securityContext: {runAsUser: <0|1000>}}'
  - 'pod: {securityContext: {runAsGroup: <0|1000|3000>}}'
  - 'pod: {securityContext: {runAsNonRoot: <true|false>}}'
  - 'pod: {securityContext: {fsGroup: <0|1000>, fsGroupChangePolicy: <Always|OnRootMismatch>}}'
  - 'pod: {securityContext: {supplementalGroups: [<0|4000>]}}'
  - 'pod: {securityContext: {seccompProfile: {type: <RuntimeDefault|Unconfined>}}}'
  - 'pod: {securityContext: {sysctls: [{name: <net.core.somaxconn|net.ipv4.tcp_keepalive_time|net.ipv4.ip_unprivileged_port_start|vm.swappiness>, value: "<60|1024>"}]}}'
probes:
  - 'probes: {readinessProbe: {initialDelaySeconds: <0|1|10|30>, periodSeconds: <2|5|10|20>, timeoutSeconds: <1|2|3|5|10|30>}}'
  - 'probes: {readinessProbe: {failureThreshold: <1|3|10>, successThreshold: <1|2|3>}}'
  - 'probes: {livenessProbe: {initialDelaySeconds: <0|1|5|10|30>, periodSeconds: <2|5|10|30>, timeoutSeconds: <1|3|10>, failureThreshold: <1|2|3|6>}}'
  - 'probes: {livenessProbe: {initialDelaySeconds: 10, periodSeconds: 10, timeoutSeconds: 10}, readinessProbe: {initialDelaySeconds: 10, periodSeconds: 10, timeoutSeconds: 10}}'
resources:
  - 'pod: {resources: {requests: {memory: 32Mi}, limits: {memory: <64Mi|96Mi|128Mi|256Mi|512Mi|1Gi|2Gi>}}}'
  - 'pod: {resources: {requests: {memory: 32Mi}, limits: {memory: <96Mi|128Mi|192Mi|256Mi|512Mi>}}, env: [{name: ZK_SERVER_HEAP, value: "<48|64|96|128>"}]}'
  - 'pod: {resources: {requests: {cpu: 10m}, limits: {cpu: <10m|50m|100m|200m|500m|1|2>}}}'
  - 'pod: {resources: {requests: {cpu: <10m|25m>, memory: <32Mi|128Mi>}}}'
  - 'pod: {resources: {limits: {ephemeral-storage: <1Ki|1Mi|100Mi|1Gi>}}}'
zooCfg:
  - 'config: {tickTime: <20|100|500|2000|6000>, initLimit: <1|2|10|30>, syncLimit: <1|2|5>}'
  - 'config: {minSessionTimeout: <1|100|4000>, maxSessionTimeout: <10|500|4000|60000>}'
  - 'config: {<maxClientCnxns|maxCnxns|globalOutstandingLimit>: <-1|1|2|10|1000>}'
  - 'config: {<snapCount|commitLogCount|preAllocSize|snapSizeLimitInKb>: <-1|1|2|500|100000>}'
  - 'config: {autoPurgePurgeInterval: <-1|1|24>, autoPurgeSnapRetainCount: <3|10>, quorumListenOnAllIPs: <true|false>}'
  - 'config: {additionalConfig: {<localSessionsEnabled|syncEnabled|tcpKeepAlive|audit.enable|admin.enableServer|extendedTypesEnabled|readonlymode.enabled|digest.enabled|multiAddress.enabled>: "<true|false>"}}'
  - 'config: {additionalConfig: {<sslQuorum|portUnification|client.portUnification|sessionRequireClientSASLAuth|enforce.auth.enabled|quorum.auth.enableSasl>: "<true|false>"}}'
  - 'config: {additionalConfig: {<forceSync|leaderServes>: "<yes|no>"}}'
  - 'config: {additionalConfig: {dataLogDir: </data|/data/txlog|/datalog|/txlog|/conf/txlog|txlog>}}'
  - 'config: {additionalConfig: {<clientPortAddress|admin.serverAddress|metricsProvider.httpHost>: <0.0.0.0|127.0.0.1|localhost>}}'
  - 'config: {additionalConfig: {<peerType: observer|peerType: participant|snapshot.compression.method: gz|snapshot.compression.method: zip|jute.maxbuffer: "4194304"|observerMasterPort: "2191"|observerMasterPort: "2888">}}'
  - 'config: {additionalConfig: {authProvider.1: <org.apache.zookeeper.server.auth.SASLAuthenticationProvider|com.example.Missing>}}'
  - 'config: {additionalConfig: {serverCnxnFactory: org.apache.zookeeper.server.<Netty|NIO>ServerCnxnFactory}}'
  - >-
    volumes: [{name: tls, secret: {secretName: files}}], volumeMounts: [{name: tls, mountPath: /tls}],
    config: {additionalConfig: {serverCnxnFactory: org.apache.zookeeper.server.NettyServerCnxnFactory, secureClientPort: "<2281|2281|8080>",
    ssl.keyStore.location: </tls|/tls|/certs>/key.pem, ssl.trustStore.location: /tls/trust.pem}}
  - >-
    volumes: [{name: peers, secret: {secretName: files}}], volumeMounts: [{name: peers, mountPath: /peers}],
    config: {additionalConfig: {sslQuorum: "true", ssl.quorum.hostnameVerification: "false",
    ssl.quorum.keyStore.location: /peers/key.pem<, ssl.quorum.trustStore.location: /peers/trust.pem|>}}
