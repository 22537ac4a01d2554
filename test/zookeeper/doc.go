// Package zookeeper checks the rules on zoo.cfg and the JVM against real releases of ZooKeeper and Java. It needs Maven,
// micromamba and Linux's range of loopback addresses: run "make test-zookeeper".
package zookeeper
