package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	yamlnodes "go.yaml.in/yaml/v3"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/report"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// CheckFile reports on every document of a file. readErr is from reading the file.
func (c *Checker) CheckFile(file *File, readErr error, to *report.Report) {
	if readErr != nil {
		to.AddUnreadable(unreadableFinding(file, nil, readErr))
		return
	}
	for document, err := range file.Documents() {
		c.CheckDocument(document, err, to)
	}
}

// CheckDocument reports on every object of a document. parseErr is from parsing it.
func (c *Checker) CheckDocument(d *Document, parseErr error, to *report.Report) {
	if parseErr != nil {
		to.AddUnreadable(unreadableFinding(d.file, d, parseErr))
		return
	}
	for _, object := range d.Objects() {
		if err := c.checkObject(object, to); err != nil {
			to.AddUnreadable(unreadableFinding(d.file, d, d.problem(object.node.Line, "%v", err)))
		}
	}
}

func (c *Checker) checkObject(o *Object, to *report.Report) error {
	version, isCluster := o.Version()
	if !isCluster {
		if field, message := o.nearMiss(); field != "" {
			to.AddObject(o.place(validation.Findings{{Rule: wrongKind, Severity: validation.Deny, Field: fieldpath.Parse(field), Message: message}}))
		} else {
			to.Skipped++
		}
		return nil
	}
	findings, err := c.judge(o, version)
	if err != nil {
		return err
	}
	placed := o.place(findings)
	if c.FieldSeverity != validation.Off {
		placed = o.appendDuplicates(placed, o.node, "", c.FieldSeverity)
	}
	slices.SortStableFunc(placed, func(a, b report.Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	if c.old != nil && c.oldOf(o) == nil {
		to.WithoutOld++
	}
	to.AddObject(placed)
	return nil
}

func unreadableFinding(file *File, d *Document, err error) report.Finding {
	finding := report.Finding{File: file.Path, Rule: unreadable.ID, Severity: validation.Deny, Message: err.Error()}
	if problem, ok := errors.AsType[*Problem](err); ok {
		finding.Line, finding.Column = problem.Line, 1
		if d != nil {
			finding.Source = d.line(problem.Line - d.firstLine + 1)
		}
	}
	return finding
}

// place puts each finding at its key or, if the file lacks that, at the nearest parent.
func (o *Object) place(findings validation.Findings) (placed []report.Finding) {
	for _, f := range findings {
		at := o.node
		if trail, _ := o.document.follow(o.node, f.Field.String()); len(trail) > 0 {
			last := trail[len(trail)-1]
			if at = last.key; strings.Contains(last.value.Value, "{{") && f.Severity == validation.Deny {
				f.Message += "; if this is a Helm template, " + templateAdvice
			}
		}
		placed = append(placed, o.findingAt(at, f))
	}
	return placed
}

func (o *Object) findingAt(at *node, f validation.Finding) report.Finding {
	d := o.document
	return report.Finding{
		File: d.file.Path, Line: d.firstLine + at.Line - 1, Column: at.Column, Source: d.line(at.Line),
		Namespace: o.GetNamespace(), Name: cmp.Or(o.GetName(), o.GetGenerateName()),
		Rule: f.Rule.ID, Severity: f.Severity, Field: f.Field.String(), Message: f.Message,
	}
}

// A key that overrides a merged one is no duplicate, and an alias was looked at where it was defined.
func (o *Object) appendDuplicates(found []report.Finding, at *node, path string, severity validation.Severity) []report.Finding {
	if at.Kind == yamlnodes.SequenceNode {
		for i, item := range at.Content {
			found = o.appendDuplicates(found, item, path+"["+strconv.Itoa(i)+"]", severity)
		}
		return found
	}
	firstLines := make(map[string]int, len(at.Content)/2)
	for i := 0; i+1 < len(at.Content); i += 2 {
		key, value := at.Content[i], at.Content[i+1]
		name := keyName(key)
		below := strings.TrimPrefix(path+"."+name, ".")
		if first, seen := firstLines[name]; seen && key.Tag != "!!merge" {
			found = append(found, o.findingAt(key, validation.Finding{Rule: duplicateField, Severity: severity, Field: fieldpath.Parse(below),
				Message: fmt.Sprintf("this key is also on line %d, and only the last one counts: merge the two", first)}))
		} else {
			firstLines[name] = o.document.firstLine + key.Line - 1
		}
		if len(value.Content) > 0 {
			found = o.appendDuplicates(found, value, below, severity)
		}
	}
	return found
}
