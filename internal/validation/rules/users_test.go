package rules

import "testing"

func TestUsersAndSysctls(t *testing.T) {
	const user, sysctl = "warn user-cannot-start spec.pod.securityContext.runAsUser", "warn sysctl-forbidden spec.pod.securityContext.sysctls[0].name"
	context := func(fields string) string { return "pod: {securityContext: {" + fields + "}}" }
	const chown = "initContainers: [{name: chown, image: a, volumeMounts: [{name: data, mountPath: /data}]}], "
	cases{
		"root that may not be":       {Object: inSpec(context("runAsNonRoot: true, runAsUser: 0")), Want: user},
		"an image with its own user": {Object: inSpec(ownImage + context("runAsNonRoot: true"))},
		"a group alone": {
			Object: inSpec(context("runAsGroup: 0")), Want: "warn user-cannot-start spec.pod.securityContext.runAsGroup",
		},
		"a user on an emptyDir":       {Object: inSpec("storageType: ephemeral, " + context("runAsUser: 1000"))},
		"a user after a chown":        {Object: inSpec(chown + context("runAsUser: 1000"))},
		"ordinary hardening":          {Object: inSpec(context("fsGroup: 1000, seccompProfile: {type: RuntimeDefault}"))},
		"a safe sysctl, with slashes": {Object: inSpec(context(`sysctls: [{name: net/ipv4/tcp_keepalive_time, value: "60"}]`))},
		"one for the whole node":      {Object: inSpec(context(`sysctls: [{name: vm.swappiness, value: "1"}]`)), Want: sysctl},
	}.Check(t, reviewer(t))
}
