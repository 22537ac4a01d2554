#!/usr/bin/env bash
# Process 1 of the node. It furnishes the new namespaces, runs its arguments, and reaps orphans meanwhile.
set -euo pipefail
[[ $$ == 1 ]] || { echo 'init.sh must be process 1 of new namespaces: run "make test-node"' >&2; exit 1; }

# A cgroup namespace is rooted where its first process stands, so join before making it.
if [[ -n $CGROUPS ]]; then
  while read -r cgroup; do echo $$ >"$cgroup/cgroup.procs"; done <<<"$CGROUPS"
  CGROUPS='' exec unshare --cgroup bash "$0" "$@"
fi

mount --make-rprivate /
mount -t proc proc /proc
mount -t tmpfs tmpfs /run
mount --bind "$LOGS" /var/log
mkdir -p /var/log/pods /var/log/containers /run/bin /run/tmp
mount -t tmpfs tmpfs /var/log/pods
mount -t tmpfs tmpfs /var/log/containers
cp -r "$(dirname "$0")/config" /run/config
mount --bind "$STATE" /var/lib
mount --bind /dev/null /dev/kmsg

# cover PATH TEXT hides a file of the host's.
cover() {
  local file
  file=$(mktemp -p /run/tmp)
  echo "$2" >"$file"
  mount --bind "$file" "$1"
}
hostname node
cover /etc/hosts $'127.0.0.1 localhost\n'"$NODE_IP node"
if [[ -e /etc/resolv.conf ]]; then cover /etc/resolv.conf 'nameserver 127.0.0.1'; fi

mount -t sysfs -o ro sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
while IFS=: read -r _ controllers _; do
  [[ -n $controllers ]] || continue
  folder=/sys/fs/cgroup/${controllers#name=}
  mkdir "$folder"
  mount -t cgroup -o "${controllers/name=/none,name=}" cgroup "$folder"
done </proc/self/cgroup

# Only the network's sysctls are our own. The kubelet insists on three others, and is shown what it wants.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
cover /proc/sys/kernel/panic 10
cover /proc/sys/kernel/panic_on_oops 1
cover /proc/sys/vm/overcommit_memory 1

mount -o remount,bind,ro /
mount --make-rshared /

# The address is fixed because a bridge otherwise changes it as pods come and go. There is no default route.
ip link set lo up
ip link add pods address 02:00:00:00:00:01 type bridge
ip address add "$NODE_IP/16" dev pods
ip link set pods up
ip route add 10.96.0.0/16 dev pods
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables

for name in iptables{,-save,-restore} ip6tables{,-save,-restore}; do
  ln -s "$(command -v xtables-legacy-multi)" "/run/bin/$name"
done

PATH=/run/bin:$PATH TMPDIR=/run/tmp HOME=/run/tmp "$@" &
wait $!
