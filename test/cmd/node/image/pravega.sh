# The launcher of Pravega's images. The heap comes first, so that the user's own -Xmx wins.
SERVER_JVMFLAGS="-Xmx${ZK_SERVER_HEAP:-1000}m $SERVER_JVMFLAGS"
