package manifest

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// variable matches a ${VARIABLE} of envsubst or Flux, also as ParseTemplate rewrites it.
var variable = regexp.MustCompile(`\$[{<]([A-Za-z_]\w{0,60})([^{}<>\n]*)[}>]`)

// VariableIn returns the first ${VARIABLE} in a text, without its default, or "".
func VariableIn(text string) string {
	if match := variable.FindStringSubmatch(text); match != nil {
		return "${" + match[1] + "}"
	}
	return ""
}

// withoutFlowIndicators keeps the length, and so every position.
var withoutFlowIndicators = strings.NewReplacer("{", "<", "}", ">", "[", "(", "]", ")", ",", ";", "?", "!").Replace

// ParseTemplate is Parse, but also takes a variable within braces or brackets, where YAML does not allow one.
// Standard input has no variables, since it is rendered already.
func (d *Document) ParseTemplate() error {
	err := d.Parse()
	if err != nil && !d.file.IsStdin && variable.MatchString(d.text) {
		if respelled, respelledErr := d.with(variable.ReplaceAllStringFunc(d.text, withoutFlowIndicators)); respelledErr == nil {
			*d = *respelled
			return nil
		}
	}
	return err
}

// Unset is a field whose variable has no known value.
type Unset struct {
	Variable string
	Field    fieldpath.Path
}

var withDefault = regexp.MustCompile(`\$[{<][A-Za-z_]\w*:?[=-]([^{}<>\n]*)[}>]`)

// WithoutVariables returns the object with each variable's default in its place, and without the fields whose variables
// have none. A variable in free text stays, since it may be meant for a shell.
func (o *Object) WithoutVariables() (_ *Object, unset []Unset) {
	if o.File().IsStdin || !strings.Contains(o.Text(), "$") {
		return o, nil
	}
	result := *o
	result.Object = runtime.DeepCopyJSON(o.Object)
	for _, leaf := range slices.Backward(fieldpath.Scalars(o.Object)) {
		affectsCluster := !o.IsSolrCloud() || leaf.Path[0].Name == "metadata" || leaf.Path.HasPrefix(solr.Provided)
		if !variable.MatchString(leaf.Text) || !affectsCluster || redact.IsFreeText(leaf.Path) {
			continue
		}
		text := withDefault.ReplaceAllString(leaf.Text, "$1")
		var value any = text
		if place, _ := o.Locate(leaf.Path); place.IsBare && utilyaml.Unmarshal([]byte(text), &value) != nil {
			value = text
		}
		if name := VariableIn(text); name != "" {
			unset, value = append(unset, Unset{name, leaf.Path}), nil
			// The schema requires these, and would hide all other faults without them. So they get placeholders.
			switch leaf.Path.Last().Name {
			case "name", "namespace", "key", "topologyKey", "mountPath", "claimName":
				value = strings.ToLower(strings.ReplaceAll(variable.ReplaceAllString(text, "$1"), "_", "-"))
			case "containerPort", "port":
				value = int64(50_000 + len(unset))
			}
		}
		result.Object, _ = fieldpath.Replaced(result.Object, leaf.Path, value).(map[string]any)
	}
	slices.Reverse(unset)
	return &result, unset
}
