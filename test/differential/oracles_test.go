package differential

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/util/parsers"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// trial is what the real parts made of one manifest.
type trial struct {
	// decodeErr is from the operator's decoder. With one, nothing else was tried.
	decodeErr error
	// refusal is the first that the operator or the StatefulSet controller met.
	refusal error
	// pod is the first member's, if the API server took it.
	pod *corev1.Pod
}

// An oracle returns the real fault that its rule is about. It decides nothing if the trial didn't get that far.
type oracle struct {
	name string
	ask  func(trial) (decided bool, fault error)
}

var oracles = map[string]oracle{
	"undecodable": {"the operator's decoder", func(t trial) (bool, error) { return true, t.decodeErr }},
	"child-refused": {"the API server's answers to the operator and the StatefulSet controller", func(t trial) (bool, error) {
		return t.decodeErr == nil, t.refusal
	}},
	"image-reference": {"the kubelet's image parser, on the pod that was created", parseImages},
}

// decodeAsOperator uses the decoder behind the operator's client.
func decodeAsOperator(manifest []byte) error {
	return utiljson.Unmarshal(manifest, &v1beta1.ZookeeperCluster{})
}

func parseImages(t trial) (decided bool, fault error) {
	if t.pod == nil {
		return false, nil
	}
	for _, container := range slices.Concat(t.pod.Spec.InitContainers, t.pod.Spec.Containers) {
		if _, _, _, err := parsers.ParseImageName(container.Image); err != nil {
			return true, err
		}
	}
	return true, nil
}

// tally counts manifests. Those that the CRD's schema refuses are not among the judged.
type tally struct {
	judged, admitted, schemaInvalid int
	// These are by rule: denials, those of them that an oracle confirmed, and silences that it confirmed.
	denied, confirmed, rightlySilent map[string]int
	// differences are those of an API server that is too old to emulate, by direction and field.
	differences map[string]int
}

func newTally() *tally {
	return &tally{denied: map[string]int{}, confirmed: map[string]int{}, rightlySilent: map[string]int{}, differences: map[string]int{}}
}

// compare holds each rule to its oracle, in both directions.
func (counts *tally) compare(t *testing.T, manifest []byte, verdict error, tried trial, isOlder bool) {
	counts.judged++
	if verdict == nil {
		counts.admitted++
	}
	denying := denyingRules(verdict)
	for rule := range denying {
		counts.denied[rule]++
	}
	for rule, oracle := range oracles {
		decided, fault := oracle.ask(tried)
		switch {
		case !decided:
		case isOlder && rule == "child-refused" && denying.Has(rule) == (fault == nil):
			counts.countDifference(t, verdict, fault)
		case denying.Has(rule) && fault == nil:
			t.Errorf("%s denies what is fine by %s: %v\n%s", rule, oracle.name, verdict, manifest)
		case !denying.Has(rule) && fault != nil:
			t.Errorf("%s misses a fault by %s: %v\n%s", rule, oracle.name, fault, manifest)
		case fault != nil:
			counts.confirmed[rule]++
		default:
			counts.rightlySilent[rule]++
		}
	}
}

func causesOf(verdict error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](verdict); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}

func denyingRules(verdict error) sets.Set[string] {
	ids := sets.New[string]()
	for _, cause := range causesOf(verdict) {
		ids.Insert(strings.Trim(cause.Message[strings.LastIndexByte(cause.Message, '['):], "[]"))
	}
	return ids
}

func (counts *tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d creates were judged, and %d admitted; the schema refused %d more\n",
		counts.judged, counts.admitted, counts.schemaInvalid)
	var unchecked []string
	for _, rule := range rules.All() {
		id := rule.ID
		if oracle, ok := oracles[id]; ok {
			fmt.Fprintf(&text, "%s: %d of %d denials and %d silences were confirmed by %s\n",
				id, counts.confirmed[id], counts.denied[id], counts.rightlySilent[id], oracle.name)
		} else if rule.Severity == validation.Deny {
			unchecked = append(unchecked, fmt.Sprintf("%s (%d)", id, counts.denied[id]))
		}
	}
	for _, difference := range slices.Sorted(maps.Keys(counts.differences)) {
		fmt.Fprintf(&text, "DIFFERS %d times: %s\n", counts.differences[difference], difference)
	}
	fmt.Fprintf(&text, "NOT CHECKED here, with their denials: %s; nor is any warning or update", strings.Join(unchecked, ", "))
	return text.String()
}
