package zookeeper

import "github.com/pravega/zookeeper-operator/api/v1beta1"

// Member is what the ZooKeeper container of a defaulted cluster starts with.
type Member struct {
	Config *Config
	Env    Environment
	JVM    CommandLine
	Files  FileSystem
}

// NewMember reads a spec. envIsWhole is false if spec.pod.env may lack entries.
func NewMember(spec *v1beta1.ZookeeperClusterSpec, envIsWhole bool) *Member {
	env := Environment{spec.Pod.Env, envIsWhole, spec.Pod.Resources}
	return &Member{Config: ReadConfig(spec.Conf.AdditionalConfig), Env: env, JVM: commandLineOf(env), Files: fileSystemOf(spec)}
}

// Lacks reports whether it is certain that neither zoo.cfg has a key, nor the JVM the property "zookeeper." + key.
func (m *Member) Lacks(key string) bool {
	_, inFile := m.Config.Value(key)
	_, inJVM := m.JVM.Property("zookeeper." + key)
	return !inFile && !inJVM && m.JVM.IsWhole()
}
