#!/usr/bin/env bash
# Runs ZooKeeper and zu once inside the image, and archives the classes that they load. Later starts cost a fraction of the CPU time.
set -eu
cd /tmp
echo '127.0.0.1 localhost' >/etc/hosts
echo 1 >myid
cat >zoo.cfg <<END
dataDir=/tmp
tickTime=2000
initLimit=10
syncLimit=2
standaloneEnabled=false
reconfigEnabled=true
skipACL=yes
metricsProvider.className=org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider
metricsProvider.httpPort=7000
server.1=localhost:2888:3888;2181
END
cat >log4j.properties <<END
log4j.rootLogger=INFO,FILE
log4j.appender.FILE=org.apache.log4j.FileAppender
log4j.appender.FILE.File=/tmp/log
log4j.appender.FILE.layout=org.apache.log4j.PatternLayout
END

ZOO_LOG_DIR=/tmp JVMFLAGS='-Xshare:off -XX:DumpLoadedClassList=server.classes' zkServer.sh --config /tmp start-foreground &>server.out &
java -XX:DumpLoadedClassList=zu.classes -Dlog4j.configuration=file:log4j.properties -jar /opt/libs/zu.jar \
  add localhost:2181 2 'localhost:2889:3889:observer;2182' /tmp/dynamic >zu.out || { cat server.out zu.out log; exit 1; }
kill $!

bin=$(dirname "$(type -p zkServer.sh)")
jars=$(printf '%s:' "$bin"/../lib/*.jar)
java -Xshare:dump -XX:SharedClassListFile=server.classes -XX:SharedArchiveFile="$bin/server.jsa" -cp "${jars%:}" >/dev/null
java -Xshare:dump -XX:SharedClassListFile=zu.classes -cp /opt/libs/zu.jar >/dev/null
