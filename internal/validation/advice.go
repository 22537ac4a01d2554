package validation

import "strings"

// Room returns how many more bytes fit in the message before a warning, with its path and rule, would be cut.
func (f *Finding) Room() int {
	const longestWarning = 256
	return longestWarning - len(f.Field.String()+": "+f.Message+" ["+f.Rule.ID+"]")
}

// Advise ends the message with a remedy and the command that carries it out.
// A command that would be cut short is left out, and the rule's reference has the steps.
func (f *Finding) Advise(remedy, command string) {
	advice := ": " + remedy + ": " + command
	if len(advice) > f.Room() {
		advice = ": " + remedy + `, as "webhook rules ` + f.Rule.ID + `" says`
	}
	f.Message += advice
}

// Kubectl returns a command in the cluster's namespace. It ends in a comment sign, so it can be copied with the rule ID that follows.
func (c *Cluster) Kubectl(verb string, objects ...string) string {
	if c.Metadata.NamesNamespace {
		verb += " -n " + c.Namespace
	}
	return "kubectl " + verb + " " + strings.Join(objects, " ") + " #"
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
