#!/usr/bin/env bash
# build.sh LAYER NAME JDK SCRIPTS JAVA_HOME INSTALL_DIR packs a stand-in: this machine's Debian programs, a runtime made from
# the JDK, and the operator's scripts from that folder. The last two are folders in the image.
set -euo pipefail
umask 022
layer=$1 name=$2 jdk=$3 scripts=$4 java=$5 home=$6 here=$(dirname "$0")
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
  socat tail tar gzip wc xargs yes; do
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

for jar in zookeeper zookeeper-jute commons-{cli,io} jackson-{annotations,core,databind} jetty9-{http,io,security,server,servlet,util} \
  servlet-api metrics-core snappy-java slf4j-{api,log4j12} log4j-1.2 jctools-core \
  netty-{buffer,codec,common,handler,resolver,transport,transport-native-epoll,transport-native-unix-common}; do
  cp -L "/usr/share/java/$jar.jar" "$root$home/lib"
done
# Debian marks these classes as Java 17's, though Java 11 runs them.
mkdir "$work/databind"
(
  cd "$work/databind"
  jar --extract --file "$root$home/lib/jackson-databind.jar"
  find . -name '*.class' -exec perl -0777 -pi -e 'substr($_, 7, 1) = chr 55' {} +
  jar --create --file "$root$home/lib/jackson-databind.jar" .
)
install /usr/share/zookeeper/bin/{zkServer,zkCli}.sh "$here/zkEnv.sh" "$root$home/bin"
install "$here/$name.sh" "$root$home/bin/launcher.sh"
install "$here/entrypoint.sh" "$root"
install "$scripts"/*.sh "$root/usr/local/bin"

javac -nowarn -cp "$root$home/lib/*" -d "$work/provider" "$here/PrometheusMetricsProvider.java"
javac -nowarn -cp "$root$home/lib/*" -d "$work/zu" "$here/Zu.java"
(cd "$root" && echo 'Class-Path: ' && printf '  /%s\n' "${home#/}"/lib/*.jar) >"$work/manifest"
jar --create --file "$root$home/lib/prometheus-stand-in.jar" -C "$work/provider" .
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
