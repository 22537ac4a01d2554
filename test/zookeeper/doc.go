// Package zookeeper checks the rules on zoo.cfg and the JVM against real releases of ZooKeeper and Java. It needs Maven,
// micromamba and Linux's range of loopback addresses: run "make test-zookeeper".
//
// Two members of each release start on a zoo.cfg that the operator renders. They must give a session where no rule predicts a
// failure, and otherwise fail for the stated reason. A rule on JVM options must report exactly those with which Java exits, and
// Java must start once the remedy is followed.
package zookeeper
