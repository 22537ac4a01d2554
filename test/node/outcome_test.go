//go:build node

package node

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/util/podutils"
)

var patience = flag.Duration("patience", 45*time.Second, "how long an ensemble that does not work may stand still before it has failed")

func (e *ensemble) mustWork() {
	e.t.Helper()
	if err := e.outcome(); err != nil {
		e.t.Fatalf("%s does not work: %v", e.name, err)
	}
}

// mustFail wants the symptom, a regular expression, in the reason or in the pods' states, events or logs.
func (e *ensemble) mustFail(symptom string) {
	e.t.Helper()
	err := e.outcome()
	if err == nil {
		e.t.Fatalf("%s works, and should fail with %q", e.name, symptom)
	}
	seen := regexp.MustCompile(".*(?:" + symptom + ").*").FindString(err.Error())
	if seen == "" {
		e.t.Fatalf("%s fails, but not with %q: %v", e.name, symptom, err)
	}
	e.t.Logf("fails as expected: %.300s", seen)
}

// outcome waits until the ensemble works, crashes in a loop, or stands still. Its error holds the evidence.
func (e *ensemble) outcome() error {
	e.t.Helper()
	loops := loopDetector{}
	lastState, lastChange := "", time.Now()
	for {
		pods := e.pods()
		// A pod that is stopping has its whole grace period.
		isStopping := func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp != nil && pod.DeletionTimestamp.After(time.Now())
		}
		if state := describePods(pods); state != lastState || slices.ContainsFunc(pods, isStopping) {
			lastState, lastChange = state, time.Now()
		}
		pause := time.Second
		problem := e.checkRollout(pods)
		if problem == nil {
			pause = 4 * time.Second
			problem = e.askMembers(pods)
		}
		if problem == nil {
			return nil
		}
		if loops.seesLoop(pods) || time.Since(lastChange) > e.patience {
			return fmt.Errorf("%w\n%s", problem, e.evidence(pods))
		}
		time.Sleep(pause)
	}
}

// loopDetector holds each pod's restarts when it was first seen, by its member and its revision.
type loopDetector map[string]map[types.UID]int32

// seesLoop is true once a member has been restarted twice, or replaced twice as after evictions.
// Once is ordinary: a test deletes it, and it exits if it asks to join while another reconfiguration runs.
func (seen loopDetector) seesLoop(pods []corev1.Pod) bool {
	for _, pod := range pods {
		var restarts int32
		for _, container := range containerStatuses(pod) {
			restarts += container.RestartCount
		}
		key := pod.Name + " " + pod.Labels["controller-revision-hash"]
		if seen[key] == nil {
			seen[key] = map[types.UID]int32{}
		}
		lives := seen[key]
		if _, known := lives[pod.UID]; !known {
			lives[pod.UID] = restarts
		}
		if restarts-lives[pod.UID] >= 2 || len(lives) > 2 {
			return true
		}
	}
	return false
}

// hasArrived reports whether the operator and the StatefulSet controller have both seen the last write.
func (e *ensemble) hasArrived(set *appsv1.StatefulSet) bool {
	// The operator notes there which version of the cluster it has acted on, and compares them as numbers itself.
	actedOn, _ := strconv.Atoi(set.Labels["owner-rv"])
	written, _ := strconv.Atoi(e.lastWrite)
	return actedOn >= written && set.Status.ObservedGeneration >= set.Generation
}

// checkRollout is nil once Kubernetes has nothing left to do for the last write.
func (e *ensemble) checkRollout(pods []corev1.Pod) error {
	set := e.statefulSet()
	if !e.hasArrived(set) {
		return errors.New("the edit has not reached the StatefulSet")
	}
	for _, pod := range pods {
		switch {
		case pod.DeletionTimestamp != nil:
			return fmt.Errorf("%s is still terminating", pod.Name)
		case !podutils.IsPodReady(&pod):
			return fmt.Errorf("%s is not ready", pod.Name)
		}
	}
	for _, pod := range pods {
		if pod.Labels["controller-revision-hash"] != set.Status.UpdateRevision {
			return fmt.Errorf("%s has not been replaced", pod.Name)
		}
	}
	if len(pods) != int(*set.Spec.Replicas) {
		return fmt.Errorf("there are %d pods of %d", len(pods), *set.Spec.Replicas)
	}
	return nil
}

func (e *ensemble) await(what string, isThere func() bool) error {
	for end := time.Now().Add(2 * e.patience); !isThere(); time.Sleep(time.Second) {
		if time.Now().After(end) {
			return fmt.Errorf("waited in vain for %s\n%s", what, e.evidence(e.pods()))
		}
	}
	return nil
}
