//go:build node

package node

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	checked "github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
)

var edits = flag.Int("edits", 60, "how many random edits to run on each stand-in")

const editsPerEnsemble = 5

// An edit that a live plan has nothing against must leave a working ensemble. The plan must name exactly the pods and PVCs
// that go, and status must find nothing.
func TestRandomEdits(t *testing.T) {
	t.Parallel()
	var choices []string
	check(t, yaml.UnmarshalStrict([]byte(readFile(t, "testdata/edits.yaml")), &choices))
	for number := range (*edits + editsPerEnsemble - 1) / editsPerEnsemble {
		t.Run(fmt.Sprintf("%03d", number), func(t *testing.T) {
			t.Parallel()
			s := series{random: rand.New(rand.NewPCG(*seed, uint64(number))), choices: choices}
			s.fragments = []string{quickProbes, replicas(3), grace(60), deleteClaims, restartFor("nothing")}
			s.ensemble = formed(t, s.fragments...)
			s.apply(s.manifestFile(s.fragments...))
			for step := range editsPerEnsemble {
				s.makeEdit(step)
			}
		})
	}
}

// series is one ensemble's edits. Its manifest is the fragments, laid over each other.
type series struct {
	*ensemble
	random             *rand.Rand
	choices, fragments []string
}

func (s *series) makeEdit(step int) {
	size := len(s.pods())
	for ordinal := range size {
		s.holdClients(ordinal)
	}
	isMidRoll, goesBack := s.random.IntN(3) == 0 && size > 1, s.random.IntN(3) == 0
	atRest := slices.Clone(s.fragments)
	if isMidRoll {
		s.startRoll(fmt.Sprint("step-", step), size)
	}

	before, isSilent := s.identities(), false
	var (
		plan checked.Plan
		edit string
		next []string
	)
	for tries := 0; !isSilent; tries++ {
		edit = draw(s.random, s.choices)
		next = append(slices.Clone(s.fragments), edit)
		if isMidRoll && (goesBack && tries == 0 || tries > 3) {
			edit, next = "the way back", atRest
		}
		var findings []checked.Finding
		plan, findings = s.planWithFindings(s.manifestFile(next...))
		isSilent = len(findings) == 0 && len(plan.Effects) > 0
		if tries > 30 {
			s.t.Fatalf("no edit is silent, and the last gets %+v", findings)
		}
	}
	planned := lossesIn(plan)
	has := func(of operator.EffectType) bool {
		return slices.ContainsFunc(plan.Effects, func(effect checked.Effect) bool { return effect.Type == of })
	}
	if isMidRoll && !has(operator.Restart) {
		// The roll goes on by itself.
		for ordinal := range size - 1 {
			planned = append(planned, "Pod/"+s.member(ordinal))
		}
		planned = slices.Compact(slices.Sorted(slices.Values(planned)))
	}
	s.t.Logf("edit %d, of %d members, in mid-roll: %t: %s", step, size, isMidRoll, edit)
	s.fragments = next
	s.apply(s.manifestFile(next...))
	if isMidRoll {
		check(s.t, s.await("the edit to arrive", func() bool { return s.hasArrived(s.statefulSet()) }))
		s.setFinalizers(size-2, "null")
	}
	s.mustWork()
	s.mustHaveLost(before, planned, has(operator.RemoveMembers))
	s.isSound()
	s.mustHaveNoFindings()
	s.t.Logf("edit %d has passed", step)
}

func (s *series) setFinalizers(ordinal int, list string) {
	s.kubectl("patch", "pod", s.member(ordinal), "--type=merge", "--patch", `{"metadata":{"finalizers":`+list+`}}`)
}

// startRoll returns when the last member has been replaced, and the one before it has begun to stop. A finalizer on that pod
// keeps the roll from moving on between the plan and the edit.
func (s *series) startRoll(reason string, size int) {
	s.setFinalizers(size-2, `["example.com/hold"]`)
	s.fragments = append(s.fragments, restartFor(reason))
	s.apply(s.manifestFile(s.fragments...))
	check(s.t, s.await("the last member's new pod", func() bool { return s.statefulSet().Status.UpdatedReplicas == 1 }))
	check(s.t, s.await("the roll to reach its second member", func() bool {
		pods := s.pods()
		return len(pods) == size && pods[size-2].DeletionTimestamp != nil
	}))
}
