package check

import (
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Finding is a problem and its location. A finding about a live cluster has no file, line or column.
type Finding struct {
	File      string              `json:"file"`
	Line      int                 `json:"line"`
	Column    int                 `json:"column"`
	Namespace string              `json:"namespace"`
	Name      string              `json:"name"`
	Rule      string              `json:"rule"`
	Severity  validation.Severity `json:"severity"`
	Field     string              `json:"field"`
	Message   string              `json:"message"`
	// DowngradedBy names what turned a denial into a warning.
	DowngradedBy validation.Downgrade `json:"liftedBy,omitzero"`
	// Owner is what writes a live cluster, such as a SolrCloud or a Helm release.
	Owner string `json:"owner,omitzero"`
	// InTrouble is set if the problem affects a live cluster now.
	InTrouble bool    `json:"inTrouble,omitzero"`
	Excerpt   Excerpt `json:"-"`
	// IsRendered is set if its line may be the source of other clusters too.
	IsRendered bool `json:"-"`
}

// Excerpt is what may be shown of a finding's line, before its column and from there on.
type Excerpt struct{ Before, At string }

// NewFinding returns a finding about the named cluster, with no place yet.
func NewFinding(namespace, name string, f validation.Finding) Finding {
	return Finding{
		Namespace: namespace, Name: name,
		Rule: f.Rule.ID, Severity: f.Severity, DowngradedBy: f.DowngradedBy, Field: redact.Path(f.Field), Message: f.Message(),
	}
}

// Result is what became of one object, or of a file or document that could not be read.
type Result struct {
	Outcome  Outcome
	Findings []Finding
	// LacksOld is set on a cluster that --old does not have.
	LacksOld bool
	// Unrendered is set if the object has a variable whose value is not known. It then has only denials, and no plan.
	Unrendered *source.Unrendered
	// Plan is nil outside the plan command.
	Plan *Plan
}

// Outcome says under which count a Result falls.
type Outcome int

// The outcomes.
const (
	Checked Outcome = iota
	Skipped
	Unread
)

// Subject is the cluster's namespace and name.
func (f Finding) Subject() string { return strings.TrimPrefix(f.Namespace+"/"+f.Name, "/") }
