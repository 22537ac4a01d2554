package cli

import (
	"strings"
	"testing"
)

// adobesCRD returns the flag for a CRD with the fields by which Adobe's releases of 2026 are told.
func adobesCRD(t *testing.T, more ...string) string {
	return "--crd=" + writeCRD(t, append(more, "pod.env.valueFrom.fileKeyRef", "volumes.ephemeral.volumeClaimTemplate.metadata.labels")...)
}

func TestAnImageIsKnownByTheCRDWhereNoneIsNamed(t *testing.T) {
	const bigStart, heapVariable = "pod: {env: [{name: JVMFLAGS, value: -Xms2g}]}", "pod: {env: [{name: ZK_SERVER_HEAP, value: 2g}]}"
	const collector = "pod: {env: [{name: JVMFLAGS, value: -XX:+UseSerialGC}]}"
	adobe, otherFork := adobesCRD(t), "--crd="+writeCRD(t, "forksOwn")
	check := func(fields string, flags ...string) result {
		return webhook(t, head+"spec: {"+fields+"}", append([]string{"check", "-", "--rule=heap-unbounded=off"}, flags...)...)
	}
	check(bigStart).expect(t, 1).stdoutHas(t, "[heap-invalid]")
	check(bigStart, adobe).expect(t, 0).stdoutHas(t, "0 warnings").stderrHas(t, "taken to be Adobe's")
	check(heapVariable, adobe).expect(t, 0).stdoutHas(t, "[heap-variable-ignored]")
	check(collector, adobe).expect(t, 0).stdoutHas(t, "add -XX:-UseG1GC", "if this image is like Adobe's known ones")
	check(heapVariable, otherFork).expect(t, 0).stdoutHas(t, "0 warnings")
	check(bigStart, "--default-image-repository=", "--default-image-tag=").expect(t, 0).stdoutHas(t, "0 warnings")
	check(bigStart, adobe, "--default-image-repository=pravega/zookeeper", "--default-image-tag=0.2.15").expect(t, 1).
		stdoutHas(t, "[heap-invalid]")
	check("image: {repository: pravega/zookeeper, tag: 0.2.15}, "+bigStart, adobe).expect(t, 1).stdoutHas(t, "[heap-invalid]")
}

func TestAnOwnBuildIsCheckedLikeItsBase(t *testing.T) {
	const manifest = head + "spec: {image: {repository: team/zk, tag: a}, pod: {env: [{name: JVMFLAGS, value: -Xms2g}]}}"
	webhook(t, manifest, "check", "-").expect(t, 0).stdoutHas(t, "0 warnings")
	webhook(t, manifest, "check", "-", "--image-base=team/zk=pravega/zookeeper:0.2.15").expect(t, 1).
		stdoutHas(t, "[heap-invalid]")
	webhook(t, manifest, "check", "-", "--image-base=team/zk=zookeeper").expect(t, 2).
		stderrHas(t, "--image-base", "pravega/zookeeper:0.2.15")
}

func TestRulesAndPlansFollowAdobesOperator(t *testing.T) {
	const (
		failed = "  resourceVersion: '1'\nspec: {}\nstatus: {replicas: 3, readyReplicas: 3, metaRootCreated: true,\n" +
			`  conditions: [{type: Error, status: "True", reason: UpgradeFailed}]}`
		edit        = head + "spec: {replicas: 5}"
		statefulSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: zk, labels: {owner-rv: "1"}}, spec: {replicas: 3, volumeClaimTemplates: [{metadata: {name: data}}]},
  status: {replicas: 3, readyReplicas: 3, currentRevision: b, updateRevision: `
	)
	dir, adobe := t.TempDir(), adobesCRD(t)
	old := "--old=" + writeFile(t, dir, "old.yaml", head+failed)
	converged := "--state=" + writeFile(t, dir, "converged.yaml", statefulSet+"b}}")
	stuck := "--state=" + writeFile(t, dir, "stuck.yaml", statefulSet+"c}}")

	webhook(t, edit, "plan", "-", old, converged).expect(t, 0).
		stdoutHas(t, "ignores spec changes", "until the UpgradeFailed condition")
	webhook(t, edit, "plan", "-", old, stuck, adobe).expect(t, 0).
		stdoutHas(t, "waits until the pods recover", "until the UpgradeFailed condition")
	if r := webhook(t, edit, "plan", "-", old, converged, adobe).expect(t, 0).stdoutHas(t, "add-members"); strings.Contains(r.stdout, "UpgradeFailed") ||
		strings.Contains(r.stdout, "upgrade-failed") {
		t.Errorf("Adobe's operator goes on by itself:\n%s", r.stdout)
	}

	const budget = head + "spec: {replicas: 5, maxUnavailableReplicas: 2}"
	old = "--old=" + writeFile(t, dir, "five.yaml", edit)
	webhook(t, budget, "plan", "-", old, adobe).expect(t, 0).stdoutHas(t, "[budget-change-ignored]")
	webhook(t, budget, "plan", "-", old, adobesCRD(t, "logging"), "--fail-on=warn").expect(t, 0).
		stdoutHas(t, "PodDisruptionBudget is updated")

	const logging = head + "spec: {replicas: 5, logging: debug}"
	webhook(t, logging, "plan", "-", old, adobesCRD(t, "logging")).expect(t, 0).
		stdoutHas(t, "restart", "spec.logging", "every member restarts").
		stderrHas(t, "spec.logging")
	webhook(t, logging, "plan", "-", "--old="+writeFile(t, dir, "same.yaml", logging), adobesCRD(t, "logging"), "--fail-on=restart").expect(t, 0)
}
