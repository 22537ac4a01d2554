package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/kubernetes/children"
)

const (
	plainNamespace = "{apiVersion: v1, kind: Namespace, metadata: {name: default}}"
	openShift      = `{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: restricted},
  annotations: {openshift.io/sa.scc.uid-range: 1000660000/10000}}}`
)

func withContext(fields string) string { return "pod: {securityContext: {" + fields + "}}" }

func TestOpenShift(t *testing.T) {
	const outside, user1000 = "warn user-outside-range spec.pod.securityContext.runAsUser", "runAsUser: 1000, fsGroup: 1000"
	cases{
		"no context":           {Object: "spec: {}"},
		"no user":              {Object: inSpec(withContext("runAsNonRoot: true, runAsGroup: 0"))},
		"the range's last":     {Object: inSpec(withContext("runAsUser: 1000669999"))},
		"one past it":          {Object: inSpec(withContext("runAsUser: 1000670000")), Want: outside},
		"the usual 1000":       {Object: inSpec(withContext(user1000)), Want: outside},
		"one that is running":  {Before: stored(withContext(user1000), healthy), Object: inSpec("replicas: 5, " + withContext(user1000))},
		"a running one's edit": {Before: stored("", healthy), Object: inSpec(withContext(user1000)), Want: outside},
		"a privileged sidecar": {
			Object: inSpec("containers: [{name: a, image: a, securityContext: {privileged: true}}]"), Want: "warn pod-security spec.containers[0]",
		},
	}.Check(t, reviewerIn(t, storeOf(t, openShift)))
}

func TestAdviceOnUsersSuitsThePlatform(t *testing.T) {
	const setUser = "set runAsUser: 1000 and fsGroup: 1000"
	root := admissiontest.Case{Object: inSpec(withContext("runAsNonRoot: true, runAsUser: 0"))}
	for want, state := range map[string][]string{
		setUser + ", or on OpenShift, which assigns the user, remove this": nil,
		setUser: {plainNamespace},
		"remove this, since OpenShift assigns the user": {openShift},
	} {
		if got := root.Review(t, reviewerIn(t, storeOf(t, state...)))[0].Remedy.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func nodeWith(name, labels, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}, spec: {%s}}", name, labels, spec)
}

func TestFargate(t *testing.T) {
	const ephemeral, pool = "storageType: ephemeral, ", "pod: {nodeSelector: {pool: zk}}"
	fargate := nodeWith("f", "eks.amazonaws.com/compute-type: fargate", "taints: [{key: eks.amazonaws.com/compute-type, effect: NoSchedule}]")
	cases{
		"alone":              {Object: inSpec(ephemeral)},
		"alone, by selector": {Object: inSpec(ephemeral + pool)},
	}.Check(t, reviewerIn(t, storeOf(t, fargate)))
	cases{
		"beside a tainted node": {Object: inSpec(ephemeral)},
		"ruled out by selector": {Object: inSpec(ephemeral + pool), Want: "warn no-node spec.pod.tolerations"},
	}.Check(t, reviewerIn(t, storeOf(t, fargate, nodeWith("ec2", "pool: zk", "taints: [{key: db, effect: NoSchedule}]"))))
}

func TestArchitectures(t *testing.T) {
	const ephemeral, foreign = "storageType: ephemeral, ", "warn image-architecture spec.image"
	arm, amd := nodeWith("a", "kubernetes.io/arch: arm64", ""), nodeWith("b", "kubernetes.io/arch: amd64", "")
	on := func(architecture string) string {
		return ephemeral + "pod: {nodeSelector: {kubernetes.io/arch: " + architecture + "}}"
	}
	cases{
		"Pravega's":            {Object: inSpec(ephemeral), Want: foreign},
		"Adobe's":              {Object: inSpec(ephemeral + adobesImage + "pod: {resources: {limits: {memory: 2Gi}}}")},
		"an unknown image":     {Object: inSpec(ephemeral + ownImage)},
		"one that runs anyway": {Before: stored(ephemeral, healthy), Object: inSpec(ephemeral + "replicas: 5")},
	}.Check(t, reviewerIn(t, storeOf(t, arm)))
	cases{
		"either kind of node": {Object: inSpec(ephemeral), Want: foreign},
		"the right kind":      {Object: inSpec(on("amd64"))},
	}.Check(t, reviewerIn(t, storeOf(t, arm, amd)))
	cases{
		"the wrong kind is tainted": {Object: inSpec(ephemeral)},
	}.Check(t, reviewerIn(t, storeOf(t, amd, nodeWith("a", "kubernetes.io/arch: arm64", "taints: [{key: arch, effect: NoSchedule}]"))))

	moved := admissiontest.Case{Before: stored(on("amd64"), healthy), Object: inSpec(on("arm64"))}
	if got := admissiontest.Brief(moved.Review(t, reviewerIn(t, storeOf(t, arm, amd)))); !strings.Contains(got, foreign) {
		t.Errorf("a move to the wrong kind gets %q", got)
	}
}

func TestSafeSysctlsFollowTheRelease(t *testing.T) {
	emulate := func(release string) {
		if _, err := children.Emulate(release); err != nil {
			t.Fatal(err)
		}
	}
	defer emulate("1.34")
	for name, releases := range map[string]struct{ unsafe, safe string }{
		"net.ipv4.tcp_notsent_lowat": {"1.36", "1.37"}, "net.ipv4.tcp_rmem": {"1.31", "1.32"},
	} {
		manifest := inSpec(withContext("sysctls: [{name: " + name + `, value: "1"}]`))
		emulate(releases.unsafe)
		cases{releases.unsafe: {Object: manifest, Want: "warn sysctl-forbidden spec.pod.securityContext.sysctls[0].name"}}.Check(t, reviewer(t, anyHeap))
		emulate(releases.safe)
		cases{releases.safe: {Object: manifest}}.Check(t, reviewer(t, anyHeap))
	}
}
