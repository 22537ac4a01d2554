#!/usr/bin/env bash
# build.sh OPERATOR_SOURCE LAYER packs this machine's Debian programs and the operator's scripts, laid out as in Pravega's image.
set -euo pipefail
umask 022
operator=$1 layer=$2 here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
home=/apache-zookeeper-3.7.1-bin

mkdir -p "$root"{/usr/{bin,lib,lib64,local/bin},/etc,/proc,/dev,/tmp,/opt/{java,libs},/conf,/data,/datalog,/logs,"$home"/{bin,lib}}
ln -s usr/bin usr/lib usr/lib64 "$root"
chmod 1777 "$root/tmp"
chown 1000:1000 "$root"/{conf,data,datalog,logs}
printf 'root:x:0:0::/root:/bin/bash\nzookeeper:x:1000:1000::/home/zookeeper:/bin/sh\n' >"$root/etc/passwd"
printf 'root:x:0:\nzookeeper:x:1000:\n' >"$root/etc/group"
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"

for program in awk bash cat cp dirname env expr getent grep head hostname kill ls mkdir mv nslookup ps rm sed seq sh sleep socat \
  tail wc xargs; do
  cp -L "$(type -P $program)" "$root/usr/bin/$program"
done

# The option picks the quick compiler and the serial collector, and leaves the user free to name others.
jlink --output "$root/opt/java/openjdk" --no-header-files --no-man-pages --add-options=' -XX:+NeverActAsServerClassMachine' \
  --add-modules java.se,jdk.management.agent,jdk.unsupported,jdk.crypto.ec,jdk.security.auth,jdk.jfr

for library in $(ldd "$root"/usr/bin/* "$root"/opt/java/openjdk/lib/{server/libjvm,libzip,libnet}.so | grep -oP '\s\K/(usr/)?lib\S+' | sort -u); do
  install -D "$library" "$root$library"
done

for jar in zookeeper zookeeper-jute commons-{cli,io} jackson-{annotations,core,databind} jetty9-{http,io,security,server,servlet,util} \
  servlet-api metrics-core snappy-java slf4j-{api,log4j12} log4j-1.2 jctools-core \
  netty-{buffer,codec,common,handler,resolver,transport,transport-native-epoll,transport-native-unix-common}; do
  cp -L "/usr/share/java/$jar.jar" "$root$home/lib"
done
install /usr/share/zookeeper/bin/{zkServer,zkCli}.sh "$here/zkEnv.sh" "$root$home/bin"
install "$operator"/docker/bin/*.sh "$root/usr/local/bin"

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
  chroot '$root' env -i PATH=/opt/java/openjdk/bin:/usr/bin:$home/bin bash /tmp/archive.sh"
rm -rf "${root:?}"/tmp/*

tar -C "$root" -c . | gzip --fast >"$layer.new"
mv "$layer.new" "$layer"
