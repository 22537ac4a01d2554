package children

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
)

const (
	// Nobody reads more errors than this, and tracing one costs more than finding it.
	maxTraced = 2000
	// Kubernetes quotes the user's text in some details.
	maxDetail = 1024
)

// tracer gathers what Kubernetes says about each child, at the user's fields.
type tracer struct {
	Problems
	locator
	errorsTraced, warningsTraced int
	// refusedIn holds, for each field, the first child that was refused because of the field.
	refusedIn map[string]string
	seen      map[problemKey]bool
}

type problemKey struct {
	child, field, value, detail string
	errorType                   field.ErrorType
}

func newTracer(cluster *v1beta1.ZookeeperCluster) *tracer {
	return &tracer{locator: locator{cluster: cluster}, refusedIn: map[string]string{}, seen: map[problemKey]bool{}}
}

func (t *tracer) add(child string, said answer, originOf origin) {
	for _, e := range said.errors {
		if t.errorsTraced == maxTraced {
			t.Untraced++
			continue
		}
		t.errorsTraced++
		value, _ := fieldpath.ScalarText(reflect.ValueOf(e.BadValue))
		problem := Problem{Child: child, Field: fieldpath.Parse(e.Field), Type: e.Type, Value: value}
		if e.Detail != "" {
			problem.Detail = phrase.Of("%s", plaintext.Clip(e.Detail, maxDetail))
		}
		for _, path := range originOf(&problem) {
			problem.Field = path
			t.addError(problem, e.Origin)
		}
	}
	for _, warning := range said.warnings[:min(len(said.warnings), maxTraced-t.warningsTraced)] {
		t.warningsTraced++
		t.addWarning(child, plaintext.Clip(warning, maxDetail), originOf)
	}
}

func (t *tracer) firstTime(p Problem) bool {
	key := problemKey{p.Child, p.Field.String(), p.Value, p.Detail.String(), p.Type}
	first := !t.seen[key]
	t.seen[key] = true
	return first
}

func (t *tracer) addError(problem Problem, format string) {
	if problem.Detail.String() == "must match dataSourceRef" {
		problem.Field = problem.Field.Child("dataSource")
		problem.Detail = phrase.Of("must match dataSourceRef in apiGroup, kind and name")
		problem.Remedy = phrase.Of("remove it, and keep dataSourceRef")
	}
	if !t.firstTime(problem) {
		return
	}
	for _, path := range t.locate(problem.Field, problem.Value, format) {
		if len(t.Errors) == maxTraced {
			t.Untraced++
			return
		}
		located, isName := problem, path.Equal(nameField)
		located.Field = path
		if isName {
			located = t.nameProblem()
		}
		text := path.String()
		if earlier, ok := t.refusedIn[text]; ok && (earlier != problem.Child || isName) {
			continue
		}
		t.refusedIn[text] = problem.Child
		t.Errors = append(t.Errors, located)
	}
}

// nameProblem replaces Kubernetes' dozen errors about a bad name with the first requirement that the name breaks.
func (t *tracer) nameProblem() Problem {
	const maxName = 50
	name := t.cluster.Name
	remedy := phrase.Of("use only lower-case letters, digits and hyphens, as in the name of a Service")
	switch {
	case strings.Contains(name, "."):
		remedy = phrase.Of("remove the dots, because the name of a Service cannot have one")
	case len(name) > maxName:
		remedy = phrase.Of(`use at most %d characters, because the operator appends "-admin-server" to name a Service`, maxName).
			OrInSolrCloud(`use at most 30 characters, because the operators append "-solrcloud-zookeeper-admin-server" to name a Service`)
	case name != strings.ToLower(name):
		remedy = phrase.Of("write the name in lower case")
	case strings.IndexAny(name, "0123456789") == 0:
		remedy = phrase.Of("start with a letter, because this Kubernetes release requires that in the name of a Service")
	}
	return Problem{Child: "the cluster's Services or pods", Field: nameField, Type: field.ErrorTypeInvalid, Value: name, Remedy: remedy}
}

// Pairs of ports are the only warnings that name a second place.
var otherPort = regexp.MustCompile(`spec\.(?:initC|c)ontainers\[\d+\]\.ports\[\d+\]`)

func (t *tracer) addWarning(child, warning string, originOf origin) {
	path, detail := t.splitWarning(warning, originOf)
	if path == nil || path.Equal(nameField) || path.Equal(unknownField) {
		// This error is about the operator's own part of the pod, or about a name that is refused anyway.
		return
	}
	problem := Problem{Child: child, Detail: phrase.Of("%s", detail)}
	if strings.HasPrefix(detail, "fractional byte value") {
		problem.Remedy = phrase.Of(`the suffix "m" means a thousandth, so write Mi or Gi`)
	}
	if childPath := otherPort.FindString(detail); childPath != "" {
		other := originOf(&Problem{Field: fieldpath.Parse(childPath)})[0]
		named := phrase.Of("%s", other)
		if index, _, ok := path.CutItem(portsField); ok && isDefaultPort(t.cluster.Spec.Ports[index]) {
			path, named = other, phrase.Of("ZooKeeper's port %q", t.cluster.Spec.Ports[index].Name)
		}
		// The warning about a repeated name has the other path twice.
		before, after, _ := strings.Cut(detail, childPath)
		problem.Type, problem.Detail = field.ErrorTypeDuplicate, phrase.Of("%s%s%s", before, named, after)
		if between, rest, isRepeated := strings.Cut(after, childPath); isRepeated {
			problem.Detail = phrase.Of("%s%s%s%s%s", before, named, between, other, rest)
		}
	}
	problem.Field = t.locate(path, "", "")[0]
	if t.firstTime(problem) {
		t.Warnings = append(t.Warnings, problem)
	}
}

func (t *tracer) splitWarning(warning string, originOf origin) (path fieldpath.Path, detail string) {
	var volume string
	if strings.HasPrefix(warning, "volume ") {
		if _, err := fmt.Sscanf(warning, "volume %q", &volume); err == nil {
			index := slices.IndexFunc(t.cluster.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume })
			return volumesField.Index(index), warning
		}
	}
	childPath, detail, _ := strings.Cut(warning, ": ")
	if !strings.HasPrefix(childPath, "spec.") && !strings.HasPrefix(childPath, "metadata.") {
		return nil, warning
	}
	if paths := originOf(&Problem{Field: fieldpath.Parse(childPath)}); len(paths) > 0 {
		path = paths[0]
	}
	return path, detail
}
