# Stands in for the zkEnv.sh of ZooKeeper 3.7, which zkServer.sh and zkCli.sh source. Debian's reads no variable.

if [[ $# -gt 1 && $1 == --config ]]; then
  ZOOCFGDIR=$2
  shift 2
fi
ZOOCFG=$ZOOCFGDIR/${ZOOCFG:-zoo.cfg}
: "${ZOO_LOG_DIR:=$ZOOBINDIR/../logs}"

JAVA=$JAVA_HOME/bin/java
[[ -x $JAVA ]] || JAVA=$(type -p java) || { echo 'There is no java in JAVA_HOME or on PATH.' >&2; exit 1; }

CLASSPATH=$(printf '%s:' "$ZOOBINDIR"/../lib/*.jar)$ZOOCFGDIR:$ZOOBINDIR/../conf:$CLASSPATH

source "$ZOOBINDIR/launcher.sh"
CLIENT_JVMFLAGS="-Xmx${ZK_CLIENT_HEAP:-256}m $CLIENT_JVMFLAGS"

# The zkServer.sh of 3.7 names the logger itself. The class archive only saves time.
SERVER_JVMFLAGS="-Dzookeeper.root.logger=${ZOO_LOG4J_PROP:-INFO,CONSOLE} -XX:SharedArchiveFile=$ZOOBINDIR/server.jsa $SERVER_JVMFLAGS"
