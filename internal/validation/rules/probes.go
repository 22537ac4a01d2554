package rules

import (
	"fmt"
	"slices"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/zookeeper"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// The operator defaults a probe only when it is absent altogether.
var probeDefaultsLost = &validation.Rule{
	ID: "probe-defaults-lost", Severity: validation.Warn,
	Consequence: "A partly filled probe gets none of the operator's defaults. " +
		"Its timeout falls from 10 seconds to 1, and its initial delay from 10 to 0. " +
		"The readiness probe adds each new member, which takes longer than that, so the ensemble never forms.",
	Remedy:  "Set timeoutSeconds and initialDelaySeconds too.",
	Example: `spec: {probes: {readinessProbe: {initialDelaySeconds: 10}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		const lost = "a partly filled probe loses the operator's defaults, so it "
		check := func(name, harm string, probe *v1beta1.Probe) {
			at := probesField.Child(name)
			switch {
			case probe.TimeoutSeconds == 0:
				f := found.Add(at.Child("timeoutSeconds"), lost+"times out after 1 second and %s", harm).Fix("write 10")
				if probe == c.Spec.Probes.ReadinessProbe {
					f.StopsJoining()
				}
			case probe.InitialDelaySeconds == 0 && !c.Has("probes", name, "initialDelaySeconds"):
				found.Add(at.Child("initialDelaySeconds"), lost+"starts before ZooKeeper is up").Fix("write 10").HiddenBy(at)
			}
		}
		unready := "no new member can join"
		if c.Spec.Replicas == 1 {
			unready = "a healthy member becomes unready"
		}
		check("readinessProbe", unready, c.Spec.Probes.ReadinessProbe)
		check("livenessProbe", "healthy members get restarted", c.Spec.Probes.LivenessProbe)
	},
}

var probeTooStrict = &validation.Rule{
	ID: "probe-too-strict", Severity: validation.Warn,
	Consequence: "The readiness probe makes a new member a voter, by removing it, sleeping for a second and adding it " +
		"again. If it times out in between, that member never becomes a voter. A liveness probe that gives up within seconds kills " +
		"members as they join.",
	Remedy:  "Give the readiness probe a timeout of 10 seconds, and the liveness probe an initial delay of 10.",
	Example: `spec: {probes: {readinessProbe: {initialDelaySeconds: 10, timeoutSeconds: 1}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		readiness, liveness := c.Spec.Probes.ReadinessProbe, c.Spec.Probes.LivenessProbe
		if readiness.TimeoutSeconds > 0 && isCutOffInPromotion(c, 0) {
			found.Add(probesField.Child("readinessProbe", "timeoutSeconds"), "a new member may never become a voter, "+
				"because this probe also adds it to the ensemble, and times out after %d s", readiness.TimeoutSeconds).
				Fix("write 10").StopsJoining()
		}
		// Kubernetes' own validation refuses a negative number.
		isValid := min(liveness.InitialDelaySeconds, liveness.PeriodSeconds, liveness.FailureThreshold) >= 0
		if allowed := zookeeper.TimeAllowed(liveness); isValid && isKilledAtStart(c, 0) {
			found.Add(probesField.Child("livenessProbe"),
				"this kills a member that has not answered after %.0f s, which is too soon for one to join", allowed).
				Fix("raise initialDelaySeconds to 10 or more").DependsOn(fmt.Sprint(allowed)).StopsJoining()
		}
	},
}

var probeThresholdIgnored = &validation.Rule{
	ID: "probe-threshold-ignored", Severity: validation.Warn,
	Consequence: "The operator does not pass on the liveness probe's successThreshold.",
	Remedy:      "Remove it.",
	Example:     `spec: {probes: {livenessProbe: {initialDelaySeconds: 10, timeoutSeconds: 10, successThreshold: 3}}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if threshold := c.Spec.Probes.LivenessProbe.SuccessThreshold; threshold > 1 {
			found.Add(fieldpath.Parse("spec.probes.livenessProbe.successThreshold"), "%d is ignored, and one success is enough",
				threshold).
				Fix("remove it")
		}
	},
}

var undeclaredPort = &validation.Rule{
	ID: "undeclared-port", Severity: validation.Warn,
	Consequence: "The kubelet looks a port's name up in the same container only, so the probe or hook can never run.",
	Remedy:      "Declare the port in the container, or use its number.",
	Example:     `spec: {containers: [{name: exporter, image: "exporter:1", readinessProbe: {httpGet: {port: http}}}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for at, container := range containers(c) {
			check := func(handler, action string, port intstr.IntOrString) {
				hasName := func(p corev1.ContainerPort) bool { return p.Name == port.StrVal }
				if port.Type == intstr.String && !slices.ContainsFunc(container.Ports, hasName) {
					found.Add(at.Join(fieldpath.Parse(handler)).Child(action, "port"),
						"this container declares no port %s, so the kubelet can never reach it", quote(port.StrVal)).
						Fix("declare it, or use the number")
				}
			}
			for _, p := range probesOf(container) {
				if p.value != nil && p.value.HTTPGet != nil {
					check(p.name, "httpGet", p.value.HTTPGet.Port)
				}
				if p.value != nil && p.value.TCPSocket != nil {
					check(p.name, "tcpSocket", p.value.TCPSocket.Port)
				}
			}
			for _, hook := range hooksOf(container) {
				if hook.value != nil && hook.value.HTTPGet != nil {
					check(hook.name, "httpGet", hook.value.HTTPGet.Port)
				}
			}
		}
	},
}

var tcpLifecycleHook = &validation.Rule{
	ID: "tcp-lifecycle-hook", Severity: validation.Warn,
	Consequence: "Kubernetes accepts a tcpSocket hook, but the kubelet fails it every time. A failed postStart hook " +
		"kills the container.",
	Remedy:  "Use exec or httpGet.",
	Example: `spec: {containers: [{name: proxy, image: "proxy:1", lifecycle: {preStop: {tcpSocket: {port: 80}}}}]}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		for at, container := range containers(c) {
			for _, hook := range hooksOf(container) {
				if hook.value != nil && hook.value.TCPSocket != nil {
					found.Add(at.Join(fieldpath.Parse(hook.name)).Child("tcpSocket"),
						"the kubelet does not run tcpSocket hooks, so this one always fails").
						Fix("use exec or httpGet")
				}
			}
		}
	},
}

// named is a value with the name of its field.
type named[T any] struct {
	name  string
	value T
}

func probesOf(c *corev1.Container) [3]named[*corev1.Probe] {
	return [...]named[*corev1.Probe]{
		{"livenessProbe", c.LivenessProbe}, {"readinessProbe", c.ReadinessProbe}, {"startupProbe", c.StartupProbe},
	}
}

func hooksOf(c *corev1.Container) []named[*corev1.LifecycleHandler] {
	if c.Lifecycle == nil {
		return nil
	}
	return []named[*corev1.LifecycleHandler]{{"lifecycle.postStart", c.Lifecycle.PostStart},
		{"lifecycle.preStop", c.Lifecycle.PreStop}}
}
