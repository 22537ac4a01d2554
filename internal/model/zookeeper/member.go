package zookeeper

import (
	"cmp"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
)

// Member is what the ZooKeeper container of a defaulted cluster starts with.
type Member struct {
	Config *Config
	Env    Environment
	JVM    CommandLine
	Files  FileSystem
}

// NewMember reads a spec. envIsWhole is false if spec.pod.env may lack entries, and launcher is nil if the image's launcher
// is not known.
func NewMember(spec *v1beta1.ZookeeperClusterSpec, envIsWhole bool, launcher *images.Launcher) *Member {
	env := Environment{spec.Pod.Env, envIsWhole, spec.Pod.Resources}
	return &Member{
		Config: ReadConfig(spec.Conf.AdditionalConfig), Env: env, JVM: commandLineOf(env, launcher), Files: fileSystemOf(spec),
	}
}

// Lacks reports whether it is certain that a key is set neither in zoo.cfg nor as the JVM property "zookeeper." + key.
func (m *Member) Lacks(key string) bool {
	_, inFile := m.Config.Value(key)
	_, inJVM := m.JVM.Property("zookeeper." + key)
	return !inFile && !inJVM && m.JVM.IsWhole()
}

// NettyFactory is the connection factory that TLS for clients needs.
const NettyFactory = "org.apache.zookeeper.server.NettyServerCnxnFactory"

// UsesNetty reports whether the member is certain to use NettyFactory.
func (m *Member) UsesNetty() bool {
	if factory, inFile := m.Config.Value("serverCnxnFactory"); inFile {
		return factory == NettyFactory
	}
	option, _ := m.JVM.Property("zookeeper.serverCnxnFactory")
	return option.Value() == NettyFactory
}

// A member's minimum needs. Each is below what was measured on a small node, to avoid false alarms on a fast one.
const (
	// MinMemoryMiB holds the server and the helper JVM that its scripts run beside it.
	MinMemoryMiB = 100

	startSeconds, startCPUSeconds = 10, 2
	// The readiness probe promotes a new member by two runs of the helper, with a second's sleep between them.
	promotionSeconds, promotionCPUSeconds = 3, 0.95
)

// Kubernetes' defaults for what a probe leaves out.
const defaultPeriod, defaultFailures = 10, 3

// TimeToStart returns the seconds until a member answers, under a CPU limit in cores or 0 for none.
func TimeToStart(cores float64) float64 {
	if cores <= 0 {
		return startSeconds
	}
	return max(startSeconds, startCPUSeconds/cores)
}

// TimeToPromote returns the seconds of the one readiness probe that makes a new member a voter.
func TimeToPromote(cores float64) float64 {
	if cores <= 0 {
		return promotionSeconds
	}
	return max(promotionSeconds, 1+promotionCPUSeconds/cores)
}

// TimeAllowed returns the seconds after which a liveness probe kills a member that has not answered.
func TimeAllowed(liveness *v1beta1.Probe) float64 {
	period, failures := cmp.Or(liveness.PeriodSeconds, defaultPeriod), cmp.Or(liveness.FailureThreshold, defaultFailures)
	return float64(liveness.InitialDelaySeconds) + float64(period)*float64(failures-1)
}
