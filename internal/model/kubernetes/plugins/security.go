package plugins

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

// securityChecks holds a policy.Evaluator for each release that has been emulated.
var securityChecks sync.Map

func securityEvaluator() policy.Evaluator {
	emulated := utilfeature.DefaultMutableFeatureGate.EmulationVersion()
	release := psa.MajorMinorVersion(int(emulated.Major()), int(emulated.Minor()))
	if known, ok := securityChecks.Load(release); ok {
		return known.(policy.Evaluator)
	}
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), &release)
	must(err)
	securityChecks.Store(release, evaluator)
	return evaluator
}

// SecurityLevel is what Pod Security enforces in a namespace.
type SecurityLevel struct{ psa.LevelVersion }

// SecurityLevelOf reads a namespace's labels. ok is false if the labels enforce nothing. The API server's own default level
// cannot be read from any object.
func SecurityLevelOf(namespace *corev1.Namespace) (level SecurityLevel, ok bool) {
	open := psa.LevelVersion{Level: psa.LevelPrivileged, Version: psa.LatestVersion()}
	// A malformed label yields the strictest level, and the API server enforces that too.
	levels, _ := psa.PolicyToEvaluate(namespace.Labels, psa.Policy{Enforce: open, Audit: open, Warn: open})
	return SecurityLevel{levels.Enforce}, levels.Enforce.Level != psa.LevelPrivileged
}

// Violation is one of Pod Security's checks that a pod fails.
type Violation struct{ Reason, Detail string }

// Violations returns why the level refuses a pod.
func (l SecurityLevel) Violations(pod *corev1.Pod) (violations []Violation) {
	for _, result := range securityEvaluator().EvaluatePod(l.LevelVersion, &pod.ObjectMeta, &pod.Spec) {
		if !result.Allowed {
			violations = append(violations, Violation{result.ForbiddenReason, result.ForbiddenDetail})
		}
	}
	return violations
}

// IsSafeSysctl reports whether a kubelet of some release allows a sysctl by default. Pod Security's baseline level has the
// same list and, unlike the kubelet's code, keeps the list of every release.
func IsSafeSysctl(name string, release *version.Version) bool {
	pod := &corev1.PodSpec{SecurityContext: &corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: name}}}}
	wanted := psa.MajorMinorVersion(int(release.Major()), int(release.Minor()))
	for _, check := range slices.Backward(policy.CheckSysctls().Versions) {
		if !wanted.Older(check.MinimumVersion) {
			return check.CheckPod(&metav1.ObjectMeta{}, pod).Allowed
		}
	}
	return false
}
