package validation_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// slot is a place in template, with a sound value and some that are denied whatever the rest holds.
type slot struct {
	name   string
	sound  string
	faulty []string
}

// Some faults hide others: a second handler, an unknown operator, a bad tick, a value that does not decode.
var slots = []slot{
	{"NAME_A", `"a"`, []string{`"A"`, `"a_"`}},
	{"IMAGE_A", `"a"`, []string{`"A"`, `"a b"`}},
	{"PORT_A", "80", []string{"70000", "-1", "2147483648"}},
	{"PORT_B", "81", []string{"70000", "-1"}},
	{"HANDLER", `"periodSeconds":5`, []string{`"exec":{"command":["a"]}`}},
	{"PROBE_PORT", "1", []string{"0", "65536"}},
	{"CPU", `"1"`, []string{`"1e1.5"`, `"1e2.5"`, `"-1"`}},
	{"REPOSITORY", `"a"`, []string{`"a:b"`, `"A"`}},
	{"TAG", `"1"`, []string{`"bad tag"`, `"worse tag"`}},
	{"TICK", "2000", []string{"-1", "-2", "3000000000"}},
	{"INIT_LIMIT", "10", []string{"-1", "-2", "3000000000"}},
	{"LONGEST", "40001", []string{"-5", "-6"}},
	{"ELECTION", `"3"`, []string{`"1"`, `"x"`}},
	{"HEAP", `"-Xmx512m"`, []string{`"-Xmx2gb"`, `"-Xmx4gb"`}},
	{"STACK", "-Xss1m", []string{"-Xss1", "-Xss2"}},
	{"COLLECTOR", "-XX:+UseG1GC", []string{"-XX:UseG1GC", "-XX:UseG1GC=true"}},
	{"LABEL", `"a"`, []string{`"a b"`, `"a c"`}},
	{"OPERATOR", `"Exists"`, []string{`"exists"`, `"Has"`}},
	{"EFFECT", `"NoSchedule"`, []string{`"Never"`, `"noschedule"`}},
	{"DOMAIN", `"cluster.local"`, []string{`"a b"`, `"a;b"`}},
}

var (
	containers = []string{
		`{"name":NAME_A,"image":IMAGE_A,"ports":[{"containerPort":PORT_A}],"resources":{"limits":{"cpu":CPU}}}`,
		`{"name":"b","image":"b","ports":[{"containerPort":PORT_B}],"livenessProbe":{HANDLER,"grpc":{"port":PROBE_PORT}}}`,
		`{"name":"c","image":"c"}`,
	}
	variables = []string{`{"name":"SERVER_JVMFLAGS","value":HEAP}`, `{"name":"JVMFLAGS","value":"STACK COLLECTOR"}`, `{"name":"X"}`}
)

const template = `{"containers":[%s],"image":{"repository":REPOSITORY,"tag":TAG},"kubernetesClusterDomain":DOMAIN,
	"config":{"tickTime":TICK,"initLimit":INIT_LIMIT,"minSessionTimeout":4001,"maxSessionTimeout":LONGEST,
		"additionalConfig":{"electionAlg":ELECTION}},
	"pod":{"env":[%s],"labels":{"a":LABEL},"tolerations":[{"key":"a","operator":OPERATOR,"effect":EFFECT}]}}`

// values has one for each slot.
type values []string

// manifest puts the lists in any order.
func (v values) manifest(t *rapid.T) []byte {
	shuffled := func(items []string) string { return strings.Join(rapid.Permutation(items).Draw(t, "order"), ",") }
	var pairs []string
	for i, s := range slots {
		pairs = append(pairs, s.name, v[i])
	}
	spec := fmt.Sprintf(template, shuffled(containers), shuffled(variables))
	return fixtures.WithSpec([]byte(strings.NewReplacer(pairs...).Replace(spec)))
}

// drawRepair returns an object with faults, and one in which some of them are fixed.
func drawRepair(t *rapid.T) (old, fixed values) {
	for _, s := range slots {
		value := s.sound
		if rapid.Bool().Draw(t, s.name+" is faulty") {
			value = rapid.SampledFrom(s.faulty).Draw(t, s.name)
		}
		old = append(old, value)
		if rapid.Bool().Draw(t, s.name+" is fixed") {
			value = s.sound
		}
		fixed = append(fixed, value)
	}
	return old, fixed
}

func TestAnyEditThatOnlyMendsIsAdmitted(t *testing.T) {
	reviewer := admissiontest.Reviewer(t, rules.All())
	rapid.Check(t, func(r *rapid.T) {
		old, fixed := drawRepair(r)
		if findings := admissiontest.Review(t, reviewer, fixed.manifest(r), old.manifest(r)); findings.Denied() {
			r.Fatalf("%v\nto %v\ngets %s", old, fixed, admissiontest.Brief(findings))
		}
	})
}

func TestAnyEditThatAddsAFaultyValueIsDenied(t *testing.T) {
	reviewer := admissiontest.Reviewer(t, rules.All())
	rapid.Check(t, func(r *rapid.T) {
		old, edited := drawRepair(r)
		i := rapid.IntRange(0, len(slots)-1).Draw(r, "slot")
		edited[i] = rapid.SampledFrom(slots[i].faulty).Draw(r, "value")
		if edited[i] == old[i] {
			old[i] = slots[i].sound
		}
		if slots[i].name == "PROBE_PORT" {
			// Kubernetes does not look into a probe's second handler, so nothing shows there until it is the only one.
			edited[i-1] = slots[i-1].sound
		}
		if findings := admissiontest.Review(t, reviewer, edited.manifest(r), old.manifest(r)); !findings.Denied() {
			r.Fatalf("%v\nto %v\nis admitted with a new %s", old, edited, slots[i].name)
		}
	})
}
