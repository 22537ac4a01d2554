package zookeeper

import (
	"cmp"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
)

// What a member needs at the least. Every figure is below what a small node took, so that a fast one gets no false alarm.
const (
	// LeastMemoryMiB holds the server and the helper JVM that its scripts run beside it.
	LeastMemoryMiB = 100

	startSeconds, startCPUSeconds = 10, 2
	// The readiness probe promotes a new member by two runs of the helper, with a second's sleep between them.
	promotionSeconds, promotionCPUSeconds = 3, 0.8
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
