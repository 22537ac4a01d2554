package check

import (
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// An object with a ${VARIABLE} is a template for envsubst or for Flux, and no verdict on it would hold.

func unrendered(file *manifest.File, shown, name, variable, text string) *output.Unrendered {
	return &output.Unrendered{
		File: shown, Name: name, Reason: output.NeedsVariable(variable), Relative: file.Relative, Fingerprint: strings.TrimSpace(text),
	}
}

func templateAt(o *manifest.Object, variable string, at fieldpath.Path) *output.Unrendered {
	name := plaintext.Clip(o.GetKind()+" "+o.DisplayName(), maxValue)
	return unrendered(o.File(), o.Source(at).File, name, variable, o.Text())
}

// templateIn is nil for an object that can be judged.
func templateIn(o *manifest.Object) *output.Unrendered {
	if variable, at := o.Variable(); variable != "" {
		return templateAt(o, variable, at)
	}
	return nil
}

// unparsedTemplate is for a variable within braces or brackets, where YAML does not allow it.
func unparsedTemplate(d *manifest.Document, parseErr error) *output.Unrendered {
	if parseErr == nil || d.File().IsStdin || !d.ParsesWithoutVariables() {
		return nil
	}
	return unrendered(d.File(), d.File().Path, "", manifest.VariableIn(d.Text()), d.Text())
}

// deniedTemplate is for a variable in free text, which counts only if it may be why the object is denied.
func deniedTemplate(o *manifest.Object, findings []output.Finding) *output.Unrendered {
	for _, f := range findings {
		at := fieldpath.Parse(f.Field)
		if place, _ := o.Locate(at); f.Severity == validation.Deny && !o.File().IsStdin && manifest.VariableIn(place.Scalar) != "" {
			return templateAt(o, manifest.VariableIn(place.Scalar), at)
		}
	}
	return nil
}
