// Package phrase holds the words of a message together with the field paths that they name. The paths stay paths
// until the phrase is printed, so that they can be spelled for another API version or for a SolrCloud.
package phrase

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// Phrase is a part of a message. The zero value is empty. No method changes it.
type Phrase struct {
	format string
	args   []any
	// inSolrCloud is nil if the same words suit the author of a SolrCloud.
	inSolrCloud *Phrase
}

// Of works like fmt.Sprintf. An argument may also be a fieldpath.Path or another Phrase, both printed with %s.
// Text from the user must be an argument, so that it can be escaped and redacted.
func Of(format string, args ...any) Phrase {
	if false {
		// This makes "go vet" check the formats of all callers.
		_ = fmt.Sprintf(format, args...)
	}
	return Phrase{format: format, args: args}
}

// OrInSolrCloud adds other words, for where a SolrCloud cannot express what the phrase says.
func (p Phrase) OrInSolrCloud(format string, args ...any) Phrase {
	p.inSolrCloud = new(Of(format, args...))
	return p
}

// IsZero reports whether the phrase is empty.
func (p Phrase) IsZero() bool { return p.format == "" }

// String prints the phrase as one line.
func (p Phrase) String() string {
	return plaintext.Line(fmt.Sprintf(p.format, mapArgs(p, redact.Path).args...))
}

// ForSolrCloud returns the phrase in the words for the author of a SolrCloud. Its paths stay the cluster's.
func (p Phrase) ForSolrCloud() Phrase {
	return mapArgs(*cmp.Or(p.inSolrCloud, &p), Phrase.ForSolrCloud)
}

// WithPaths returns the phrase with each path translated.
func (p Phrase) WithPaths(translate func(fieldpath.Path) fieldpath.Path) Phrase {
	return mapArgs(p, translate)
}

// WithTexts returns the phrase with each string argument edited.
func (p Phrase) WithTexts(edit func(string) string) Phrase { return mapArgs(p, edit) }

// mapArgs changes every argument of one type, also in nested phrases.
func mapArgs[From, To any](p Phrase, change func(From) To) Phrase {
	p.args = slices.Clone(p.args)
	for i, arg := range p.args {
		switch arg := arg.(type) {
		case From:
			p.args[i] = change(arg)
		case Phrase: //nolint:gocritic // If From is Phrase too, the case above must win.
			p.args[i] = mapArgs(arg, change)
		}
	}
	if p.inSolrCloud != nil {
		p.inSolrCloud = new(mapArgs(*p.inSolrCloud, change))
	}
	return p
}
