package rules

import "testing"

func TestUsersAndSysctls(t *testing.T) {
	const user, sysctl = "warn user-cannot-start spec.pod.securityContext.runAsUser", "warn sysctl-forbidden spec.pod.securityContext.sysctls[0].name"
	context := func(fields string) string { return "pod: {securityContext: {" + fields + "}}" }
	const chown = "initContainers: [{name: chown, image: a, volumeMounts: [{name: data, mountPath: /data}]}], "
	const hardened = "runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000"
	asRoot := func(more string) string {
		return "initContainers: [{name: a, image: a, securityContext: {runAsUser: 0, " + more + "}}], "
	}
	cases{
		"root that may not be": {
			Object: inSpec(ownImage + context("runAsNonRoot: true, runAsUser: 0")), Want: "deny root-refused spec.pod.securityContext.runAsUser",
		},
		"an init container as root": {
			Object: inSpec(asRoot("") + context(hardened)), Want: "deny root-refused spec.initContainers[0].securityContext.runAsUser",
		},
		"one that may be root": {Object: inSpec(asRoot("runAsNonRoot: false") + context(hardened))},
		"a sidecar that may not be the pod's root": {
			Object: inSpec("containers: [{name: a, image: a, securityContext: {runAsNonRoot: true}}], " + context("runAsUser: 0")),
			Want:   "deny root-refused spec.containers[0].securityContext.runAsNonRoot",
		},
		"a user who cannot read zu.jar": {Object: inSpec("image: {tag: 0.2.9}, " + context(hardened)), Want: user},
		"an image with its own user":    {Object: inSpec(ownImage + context("runAsNonRoot: true"))},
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
