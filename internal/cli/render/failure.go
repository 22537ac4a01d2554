package render

import (
	"errors"
	"fmt"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
)

// failure is why something cannot be rendered, and what to do about it.
type failure struct {
	reason string
	// isBroken is set if the source would fail for its owner too, and not only here.
	isBroken bool
}

func (f *failure) Error() string { return f.reason }

func cannot(format string, args ...any) error { return &failure{reason: fmt.Sprintf(format, args...)} }

func broken(format string, args ...any) error {
	return &failure{reason: fmt.Sprintf(format, args...), isBroken: true}
}

// failed completes an Unrendered with an error.
func failed(source output.Unrendered, err error) Result {
	known, ok := errors.AsType[*failure](err)
	source.Reason, source.IsBroken = err.Error(), !ok || known.isBroken
	return Result{Unrendered: []output.Unrendered{source}}
}

// unparsed tells a variable, which only needs substituting, from a fault.
func unparsed(shown string, document *manifest.Document, err error) error {
	if document.ParsesWithoutVariables() {
		return cannot("%s", output.NeedsVariable(manifest.VariableIn(document.Text())))
	}
	return broken("%v", (&manifest.File{Path: shown}).Describe(err))
}
