#!/usr/bin/env bash
# build.sh LAYER PUBLISHER JDK JARS SCRIPTS JAVA_HOME INSTALL_DIR packs a stand-in: this machine's Debian programs, a runtime made
# from the JDK, and ZooKeeper's jars and the operator's scripts from those folders. The last two are folders in the image.
# It has Debian's zkServer.sh and zkCli.sh, and a helper without TLS, so its needs of memory and CPU are only a guide.
set -euo pipefail
umask 022
layer=$1 publisher=$2 jdk=$3 jars=$4 scripts=$5 java=$6 home=$7 here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
PATH=$jdk/bin:$PATH

mkdir -p "$root"{/usr/{bin,lib,lib64,local/bin},/etc,/proc,/dev,/tmp,/opt/libs,"$java"/bin,/conf,/data,/datalog,/logs,"$home"/{bin,lib}}
ln -s usr/bin usr/lib usr/lib64 "$root"
chmod 1777 "$root/tmp"
chown 1000:1000 "$root"/{conf,data,datalog,logs}
printf 'root:x:0:0::/root:/bin/bash\nzookeeper:x:1000:1000::/home/zookeeper:/bin/sh\n' >"$root/etc/passwd"
printf 'root:x:0:\nzookeeper:x:1000:\n' >"$root/etc/group"
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
# Debian's images have this, and it makes "localhost" resolve to ::1 first.
echo 'multi on' >"$root/etc/host.conf"

for program in awk bash cat cp df dirname env expr getent grep head hostname kill ls mkdir mv nslookup pkill ps rm sed seq sh sleep \
  socat stty tail tar gzip uname wc xargs yes; do
  cp -L "$(type -P $program)" "$root/usr/bin/$program"
done
cp -L "$(type -P nc.openbsd)" "$root/usr/bin/nc"

# Many JVMs share the node, so each keeps to the quick compiler and to one CPU. That leaves the choice of a collector open.
jlink --output "$root$java/jre" --no-header-files --no-man-pages \
  --add-modules java.se,jdk.management.agent,jdk.unsupported,jdk.crypto.ec,jdk.security.auth,jdk.jfr
printf '#!/bin/sh\nexec %s -XX:TieredStopAtLevel=1 -XX:ActiveProcessorCount=1 "$@"\n' "$java/jre/bin/java" >"$root$java/bin/java"
chmod +x "$root$java/bin/java"

for library in $(ldd "$root"/usr/bin/* "$root$java"/jre/lib/{server/libjvm,libzip,libnet}.so |
  grep -oP '\s\K/(usr/)?lib\S+' | sort -u); do
  install -D "$library" "$root$library"
done
# Java 11 loads this by name, for its monotonic clock.
install -D -t "$root/usr/lib" "$(ldconfig -p | grep -m1 -oP '=> \K\S+/librt.so.1')"

cp "$jars"/server/*.jar "$root$home/lib"
install /usr/share/zookeeper/bin/{zkServer,zkCli}.sh "$here/zkEnv.sh" "$root$home/bin"
install -D -m644 "$here/logback.xml" "$root$home/conf/logback.xml"
install "$here/$publisher.sh" "$root$home/bin/launcher.sh"
install "$here/entrypoint.sh" "$root"
install "$scripts"/*.sh "$root/usr/local/bin"
if [[ $publisher == adobe ]]; then
  # In Adobe's scripts, the variable OFFSET is the first member's ID.
  sed -i 's/ORD+1/ORD+${OFFSET:-1}/; s/MYID -eq 1/MYID -eq ${OFFSET:-1}/' "$root"/usr/local/bin/zookeeper{Start,Ready}.sh
fi

# Like the real zu.jar, ours has exactly what ZooKeeper declares, which decides whether and where it logs.
cp "$jars"/client/*.jar "$root/opt/libs"
javac -nowarn -cp "$root/opt/libs/*" -d "$work/zu" "$here/Zu.java"
(cd "$root/opt/libs" && echo 'Class-Path: ' && printf '  %s\n' *.jar) >"$work/manifest"
jar --create --file "$root/opt/libs/zu.jar" --manifest "$work/manifest" --main-class Zu -C "$work/zu" .

# The class archives record each jar's path, so they are made in place, by a ZooKeeper that has a network of its own.
install "$here/archive.sh" "$root/tmp"
unshare --net --mount --pid --fork --uts bash -ec "
  ip link set lo up
  hostname localhost
  mount -t proc proc '$root/proc'
  mount --rbind /dev '$root/dev'
  chroot '$root' env -i PATH=$java/bin:/usr/bin:$home/bin bash /tmp/archive.sh"
rm -rf "${root:?}"/tmp/*

tar -C "$root" -c . | gzip --fast >"$layer.new"
mv "$layer.new" "$layer"
