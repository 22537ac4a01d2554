# The launcher of Adobe's images. It passes no -Xmx, reads no ZK_SERVER_HEAP, and chooses the collector.
options=(
  -XX:{InitialRAMPercentage=30,MaxRAMPercentage=70,MinRAMPercentage=70}
  -XX:{+UseG1GC,G1HeapRegionSize=16M,MaxGCPauseMillis=20,InitiatingHeapOccupancyPercent=35,+ExplicitGCInvokesConcurrent}
  -XX:{MetaspaceSize=96m,MinMetaspaceFreeRatio=50,MaxMetaspaceFreeRatio=80}
  -Dsun.net.inetaddr.ttl=60
)
SERVER_JVMFLAGS="${options[*]} $SERVER_JVMFLAGS"
