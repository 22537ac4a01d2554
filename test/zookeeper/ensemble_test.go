//go:build zookeeper

package zookeeper

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	"github.com/pravega/zookeeper-operator/pkg/zk"
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/standins"
)

// Two members need a quorum, and share their port numbers as pods do.
var addresses = []string{"127.0.0.2", "127.0.0.3"}

// ownAddress in a setting stands for each member's address.
const ownAddress = "member.invalid"

// jars has the folder of each release's jars.
var jars = sync.OnceValue(func() map[standins.Image]string {
	folders := map[standins.Image]string{}
	for _, image := range standins.All {
		folders[image] = must(image.Jars(context.Background()))
	}
	return folders
})

// onEachRelease runs a test for every stand-in, side by side.
func onEachRelease(t *testing.T, test func(*testing.T, standins.Image)) {
	for _, image := range standins.All {
		t.Run(image.ZooKeeper, func(t *testing.T) {
			t.Parallel()
			test(t, image)
		})
	}
}

// clusterOn gives a cluster the image, and ports that are free. CLIENT stands for its client port, and SPARE for another.
func clusterOn(t *testing.T, image standins.Image, object []byte) *v1beta1.ZookeeperCluster {
	free := must(controlplane.FreePorts(5))
	withPorts := strings.NewReplacer("CLIENT", free[0], "SPARE", free[4]).Replace(string(object))
	var cluster v1beta1.ZookeeperCluster
	if err := json.Unmarshal([]byte(withPorts), &cluster); err != nil {
		t.Fatal(err)
	}
	cluster.Spec.Image.Repository, cluster.Spec.Image.Tag = image.Repository, image.Tag
	for i, name := range []string{"client", "quorum", "leader-election", "metrics"} {
		cluster.Spec.Ports = append(cluster.Spec.Ports, corev1.ContainerPort{Name: name, ContainerPort: int32(must(strconv.Atoi(free[i])))})
	}
	return &cluster
}

func findingsOn(t *testing.T, cluster *v1beta1.ZookeeperCluster) validation.Findings {
	return admissiontest.Review(t, admissiontest.Reviewer(t, rules.All()), must(json.Marshal(cluster)), nil)
}

func hasFinding(findings validation.Findings, rule string) bool {
	return slices.ContainsFunc(findings, func(f validation.Finding) bool { return f.Rule.ID == rule })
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

func startEnsemble(t *testing.T, image standins.Image, cluster *v1beta1.ZookeeperCluster) (members []member) {
	for id := range addresses {
		members = append(members, startMember(t, image, cluster, id))
	}
	return members
}

func memberFiles(image standins.Image, cluster *v1beta1.ZookeeperCluster, id int, dir string) map[string]string {
	ports := cluster.ZookeeperPorts()
	provider := "prometheus.PrometheusMetricsProvider\nmetricsProvider.httpHost=" + addresses[id]
	if strings.HasPrefix(image.ZooKeeper, "3.7.") {
		// That provider lacks httpHost, and would listen on every address. It runs on the node.
		provider = "impl.DefaultMetricsProvider"
	}
	local := strings.NewReplacer("=/data", "="+dir, ownAddress, addresses[id], "prometheus.PrometheusMetricsProvider", provider,
		"httpPort=7000", fmt.Sprint("httpPort=", ports.Metrics))
	files := zk.MakeConfigMap(cluster).Data
	var servers strings.Builder
	for i, address := range addresses {
		fmt.Fprintf(&servers, "server.%d=%s:%d:%d:participant;%[2]s:%[5]d\n", i+1, address, ports.Quorum, ports.Leader, ports.Client)
	}
	return map[string]string{
		"zoo.cfg":          local.Replace(files["zoo.cfg"]),
		"log4j.properties": files["log4j.properties"],
		"zoo.cfg.dynamic":  servers.String(),
		"myid":             fmt.Sprint(id + 1),
		// With a hosts file of its own, Java asks no resolver.
		"hosts": "127.0.0.1 localhost " + must(os.Hostname()) + "\n",
	}
}

func startMember(t *testing.T, image standins.Image, cluster *v1beta1.ZookeeperCluster, id int) member {
	dir := t.TempDir()
	cluster.WithDefaults()
	for name, content := range memberFiles(image, cluster, id, dir) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m := member{
		clientAddress: net.JoinHostPort(addresses[id], fmt.Sprint(cluster.ZookeeperPorts().Client)),
		logPath:       filepath.Join(dir, "output"),
		ended:         make(chan struct{}),
	}
	server := exec.Command(java(image.Java).program(), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx128m",
		"-Djava.net.preferIPv4Stack=true", "-Djdk.net.hosts.file=hosts", "-Dzookeeper.admin.enableServer=false",
		"-Dzookeeper.root.logger=INFO,CONSOLE",
		"-Dlogback.configurationFile="+filepath.Join(controlplane.Root(), "test/cmd/node/image/logback.xml"),
		"-cp", ".:"+filepath.Join(jars()[image], "server", "*"),
		"org.apache.zookeeper.server.quorum.QuorumPeerMain", filepath.Join(dir, "zoo.cfg"))
	log := must(os.Create(m.logPath))
	defer func() { _ = log.Close() }()
	server.Dir, server.Stdout, server.Stderr = dir, log, log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(m.ended)
		_ = server.Wait()
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill()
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
