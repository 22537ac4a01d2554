package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Past these, the rest are only counted.
const maxInSummary, maxNotes, maxName = 5, 20, 200

// unchecked lists the files and objects that may make or change a cluster, but cannot be judged until rendered.
type unchecked struct {
	patches int
	// overlays has the first patch file of each overlay.
	overlays []patchedOverlay
	mentions []string
}

type patchedOverlay struct{ folder, file string }

// AddPatches counts the kustomize patches in a file. overlay is a folder that renders them, or empty if none is known.
func (r *Report) AddPatches(file, overlay string, number int) {
	u := &r.unchecked
	u.patches += number
	if !slices.ContainsFunc(u.overlays, func(o patchedOverlay) bool { return o.folder == overlay }) {
		u.overlays = append(u.overlays, patchedOverlay{overlay, file})
	}
}

// Mention is something that mentions ZooKeeper and cannot be checked. Kind is empty for a file of settings.
type Mention struct{ File, Kind, Name string }

// AddMention records a Mention for the summary and the notes. It ignores the zero value.
func (r *Report) AddMention(m Mention) {
	text := m.File
	if m.Kind != "" {
		text = fmt.Sprintf("%s in %s", plaintext.Clip(strings.TrimSpace(m.Kind+" "+m.Name), maxName), m.File)
	}
	if text != "" {
		r.unchecked.mentions = append(r.unchecked.mentions, plaintext.Line(text))
	}
}

func (u *unchecked) summary() (summary string) {
	switch {
	case u.patches == 1:
		summary = "; 1 kustomize patch not checked"
	case u.patches > 1:
		summary = fmt.Sprintf("; %d kustomize patches not checked", u.patches)
	}
	if len(u.mentions) > 0 {
		summary += "; mentions ZooKeeper, but not checked: " + firstOf(u.mentions, maxInSummary)
	}
	return summary
}

func firstOf(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Notes say what the output leaves out, and how to get it. They belong on standard error, whatever the format.
func (r *Report) Notes() (notes []string) {
	u := &r.unchecked
	for _, overlay := range u.overlays[:min(len(u.overlays), maxNotes)] {
		notes = append(notes, fmt.Sprintf(`%s holds a kustomize patch, not a whole object: check the rendered overlay, as in `+
			`"kustomize build %s | webhook check -"`, overlay.file, plaintext.ShellWord(cmp.Or(overlay.folder, "OVERLAY"))))
	}
	if more := len(u.overlays) - maxNotes; more > 0 {
		notes = append(notes, "the same holds for "+plaintext.Count(more, "more overlay"))
	}
	if len(u.mentions) > 0 {
		notes = append(notes, fmt.Sprintf(`cannot judge %s: if a cluster comes of it, check what it renders, as in `+
			`"helm template CHART -f VALUES | webhook check -"`, firstOf(u.mentions, maxNotes)))
	}
	if r.sarif != nil && r.sarif.leftOut() > 0 {
		notes = append(notes, r.sarif.overflowNote())
	}
	return notes
}
