package cluster

import "strings"

// Kubectl returns a command in the cluster's namespace.
func (c *Cluster) Kubectl(verb string, objects ...string) string {
	if c.Metadata.NamesNamespace {
		verb += " -n " + c.Namespace
	}
	return "kubectl " + verb + " " + strings.Join(objects, " ")
}

// ZkCli returns the command that starts ZooKeeper's client inside a member. It drops the server's
// JVM options, since the client would die on an initial heap above its own maximum, or on a port in use.
func (c *Cluster) ZkCli() string {
	dropped := []string{"JVMFLAGS"}
	for _, name := range []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"} {
		if c.Member().Env.Get(name).Index >= 0 {
			dropped = append(dropped, name)
		}
	}
	return "env -u " + strings.Join(dropped, " -u ") + " zkCli.sh"
}
