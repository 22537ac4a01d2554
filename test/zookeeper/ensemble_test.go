//go:build zookeeper

package zookeeper

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"github.com/pravega/zookeeper-operator/pkg/zk"
)

// Two members need a quorum, and share their port numbers as pods do.
var addresses = []string{"127.0.0.2", "127.0.0.3"}

// ownAddress in a setting stands for each member's address.
const ownAddress = "member.invalid"

// Debian's zookeeper.jar names no logger, nor all that its Netty factory needs.
var debianClasspath = []string{
	"/usr/share/java/zookeeper.jar", "/usr/share/java/slf4j-simple.jar", "/usr/share/java/netty-codec.jar",
	"/usr/share/java/netty-resolver.jar", "/usr/share/java/netty-transport-native-unix-common.jar",
}

// Running out of patience proves nothing, so it can be long.
const patience = 2 * time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type member struct {
	clientAddress, logPath string
	ended                  chan struct{}
}

func (m member) hasEnded() bool {
	select {
	case <-m.ended:
		return true
	default:
		return false
	}
}

func (m member) log() string { return string(must(os.ReadFile(m.logPath))) }

func startEnsemble(t *testing.T, cluster *v1beta1.ZookeeperCluster) (members []member) {
	for id := range addresses {
		members = append(members, startMember(t, cluster, id))
	}
	return members
}

func memberFiles(cluster *v1beta1.ZookeeperCluster, id int, dir string) map[string]string {
	ports := cluster.ZookeeperPorts()
	local := strings.NewReplacer(
		"=/data", "="+dir,
		ownAddress, addresses[id],
		// Debian has no Prometheus provider, which would also listen on every address.
		"prometheus.PrometheusMetricsProvider", "impl.DefaultMetricsProvider",
	)
	var servers strings.Builder
	for i, address := range addresses {
		fmt.Fprintf(&servers, "server.%d=%s:%d:%d:participant;%[2]s:%[5]d\n", i+1, address, ports.Quorum, ports.Leader, ports.Client)
	}
	return map[string]string{
		"zoo.cfg":         local.Replace(zk.MakeConfigMap(cluster).Data["zoo.cfg"]),
		"zoo.cfg.dynamic": servers.String(),
		"myid":            fmt.Sprint(id + 1),
		// With a hosts file of its own, Java asks no resolver.
		"hosts": "127.0.0.1 localhost " + must(os.Hostname()) + "\n",
	}
}

func startMember(t *testing.T, cluster *v1beta1.ZookeeperCluster, id int) member {
	dir := t.TempDir()
	for name, content := range memberFiles(cluster, id, dir) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m := member{
		clientAddress: net.JoinHostPort(addresses[id], fmt.Sprint(cluster.ZookeeperPorts().Client)),
		logPath:       filepath.Join(dir, "output"),
		ended:         make(chan struct{}),
	}
	java := exec.Command("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx128m",
		"-Djava.net.preferIPv4Stack=true", "-Djdk.net.hosts.file=hosts", "-Dzookeeper.admin.enableServer=false",
		"-cp", cmp.Or(os.Getenv("ZOOKEEPER_CLASSPATH"), strings.Join(debianClasspath, ":")),
		"org.apache.zookeeper.server.quorum.QuorumPeerMain", filepath.Join(dir, "zoo.cfg"))
	log := must(os.Create(m.logPath))
	defer func() { _ = log.Close() }()
	java.Dir, java.Stdout, java.Stderr = dir, log, log
	if err := java.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(m.ended)
		_ = java.Wait()
	}()
	t.Cleanup(func() {
		_ = java.Process.Kill()
		<-m.ended
	})
	return m
}

func exchange(address string, request []byte, answerSize int64) ([]byte, error) {
	connection, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	_ = connection.SetDeadline(time.Now().Add(3 * time.Second))
	if _, err := connection.Write(request); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(connection, answerSize))
}

// service is what a client gets from a member.
type service string

const (
	noAnswer       service = "no answer"
	noProbe        service = "ruok is not allowed"
	noSession      service = "it runs, and gives no session"
	expiredSession service = "it gives a session that has expired"
	goodSession    service = "it gives a session"
)

// ask asks what the operator's probes ask, and then for a session.
func (m member) ask() service {
	answer, _ := exchange(m.clientAddress, []byte("ruok"), 100)
	if strings.Contains(string(answer), "whitelist") {
		return noProbe
	}
	if string(answer) != "imok" {
		return noAnswer
	}
	// A length, a version, the last zxid, the timeout, a session and an empty password of 16 bytes.
	connect := make([]byte, 48)
	binary.BigEndian.PutUint32(connect, 44)
	binary.BigEndian.PutUint32(connect[16:], 30_000)
	binary.BigEndian.PutUint32(connect[28:], 16)
	answer, err := exchange(m.clientAddress, connect, 12)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return noAnswer
	case len(answer) < 12:
		return noSession
	case int32(binary.BigEndian.Uint32(answer[8:])) <= 0:
		return expiredSession
	}
	return goodSession
}
