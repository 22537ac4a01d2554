package output

import (
	"fmt"
	"slices"
	"strings"
)

// Unrendered is a source that may make a cluster, and could not be rendered.
type Unrendered struct {
	File string `json:"file"`
	// Name is that of an object in the file, or empty.
	Name string `json:"name,omitzero"`
	// Reason also says what to do.
	Reason string `json:"reason"`
	// IsBroken is set if the source would fail for its owner too.
	IsBroken bool `json:"broken,omitzero"`
	// MayHaveChanged is set in a plan, unless the old side has the same source.
	MayHaveChanged bool `json:"mayHaveChanged,omitzero"`
	// Relative is as in manifest.File. Fingerprint is the same for two sources that rest on the same texts.
	Relative    string `json:"-"`
	Fingerprint string `json:"-"`
}

// NeedsVariable is the reason for a source with a ${VARIABLE}.
func NeedsVariable(name string) string {
	return fmt.Sprintf(`it has the variable %s: substitute it, as envsubst does, `+
		`and pipe that into "webhook check -" or "webhook plan -"`, name)
}

func (u Unrendered) label() string {
	if u.Name == "" {
		return u.File
	}
	return u.Name + " in " + u.File
}

// Past this many, the sources with one reason are only counted.
const maxNamed = 20

// describeUnrendered names each source once, and gives each reason once.
func describeUnrendered(all []Unrendered) (lines []string) {
	var reasons []string
	labels := map[string][]string{}
	for _, u := range all {
		if labels[u.Reason] == nil {
			reasons = append(reasons, u.Reason)
		}
		if !slices.Contains(labels[u.Reason], u.label()) {
			labels[u.Reason] = append(labels[u.Reason], u.label())
		}
	}
	for _, reason := range reasons {
		named := strings.Join(labels[reason][:min(len(labels[reason]), maxNamed)], ", ")
		if more := len(labels[reason]) - maxNamed; more > 0 {
			named += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, "cannot render "+named+": "+reason)
	}
	return lines
}

// MarkChanged sets MayHaveChanged on the sources of the new side, and adds those that only the old side could not render.
func MarkChanged(now, old []Unrendered) []Unrendered {
	isAt := func(u Unrendered) func(Unrendered) bool {
		return func(other Unrendered) bool { return other.Relative == u.Relative && other.Name == u.Name }
	}
	marked := slices.Clone(now)
	for i, u := range now {
		marked[i].MayHaveChanged = !slices.ContainsFunc(old,
			func(was Unrendered) bool { return isAt(u)(was) && was.Fingerprint == u.Fingerprint })
	}
	for _, was := range old {
		if !slices.ContainsFunc(now, isAt(was)) {
			was.Reason, was.IsBroken, was.MayHaveChanged = "as it was before, "+was.Reason, false, true
			marked = append(marked, was)
		}
	}
	return marked
}

// Notes say what the output leaves out, and how to get it. They belong on standard error, whatever the format.
func (r *Report) Notes() []string {
	notes := describeUnrendered(r.Unrendered)
	if r.sarif != nil && r.sarif.leftOut() > 0 {
		notes = append(notes, r.sarif.overflowNote())
	}
	return notes
}
