#!/usr/bin/env bash
# A container with no command gets a server on ZooKeeper's usual ports, as from the real images. The operator never runs this.
printf '%s\n' dataDir=/data clientPort=2181 >/conf/zoo.cfg
exec "$@"
