package report

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"unicode/utf8"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules"
)

// These are GitHub's limits. It rejects a file with more results.
const maxResults, maxDescription = 25_000, 1024

const sarifOpening = `{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0",` +
	`"runs":[{"columnKind":"unicodeCodePoints","results":[`

// sarifPrinter collects all results first, so that it can drop warnings and keep denials if there are too many.
type sarifPrinter struct {
	list
	rules   []*validation.Rule
	results []sarifResult
	// found counts the results by level, and repeats counts them by fingerprint.
	found   map[string]int
	repeats map[uint64]int
}

type (
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID       string           `json:"ruleId"`
		Level        string           `json:"level"`
		Message      sarifText        `json:"message"`
		Locations    [1]sarifLocation `json:"locations"`
		Fingerprints struct {
			Hash string `json:"primaryLocationLineHash"`
		} `json:"partialFingerprints,omitzero"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
		Logical []sarifName `json:"logicalLocations,omitzero"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
	}
	sarifRule struct {
		ID       string    `json:"id"`
		Short    sarifText `json:"shortDescription"`
		Full     sarifText `json:"fullDescription"`
		Help     sarifText `json:"help"`
		Defaults struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
	}
)

func newSARIFPrinter(results list, rules []*validation.Rule) *sarifPrinter {
	results.opening = sarifOpening
	return &sarifPrinter{list: results, rules: rules, found: map[string]int{}, repeats: map[uint64]int{}}
}

func (p *sarifPrinter) print(f check.Finding) {
	result := sarifResult{RuleID: f.Rule, Level: level(f.Severity), Message: sarifText{plaintext.LogLine(withoutLocation(f))}}
	if p.found[result.Level]++; p.found[result.Level] > maxResults {
		return
	}
	location := &result.Locations[0]
	location.Physical.Artifact.URI, location.Physical.Region = uriOf(f), regionOf(f)
	if f.Name != "" {
		location.Logical = []sarifName{{f.Subject()}}
	}
	if info, err := os.Stat(f.File); err != nil || !info.Mode().IsRegular() {
		result.Fingerprints.Hash = p.fingerprint(f)
	}
	p.results = append(p.results, result)
}

// fingerprint keeps an alert the same while lines move. It is only for a live cluster or piped input: for a file GitHub
// works out its own, and warns of any other.
func (p *sarifPrinter) fingerprint(f check.Finding) string {
	hash := fnv.New64a()
	_, _ = fmt.Fprintf(hash, "%q", []string{f.File, f.Subject(), f.Rule, f.Field})
	sum := hash.Sum64()
	p.repeats[sum]++
	return fmt.Sprintf("%x:%d", sum, p.repeats[sum])
}

// uriOf gives a live cluster a relative path too: GitHub rejects a result with no file, and any scheme but the
// checkout's.
func uriOf(f check.Finding) string {
	name := cmp.Or(f.File, path.Join("namespaces", f.Namespace, api.Resource, f.Name))
	if f.Rule == rules.WebhookNotCalled.ID {
		name = path.Join("validatingwebhookconfigurations", f.Name)
	}
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, name); err == nil && filepath.IsLocal(relative) {
			name = relative
		}
	}
	uri := url.URL{Path: path.Clean(filepath.ToSlash(name))}
	if filepath.IsAbs(name) {
		uri.Scheme, uri.Path = "file", path.Join("/", uri.Path)
	}
	return uri.String()
}

// regionOf covers as much as the excerpt shows of the field.
func regionOf(f check.Finding) sarifRegion {
	line, column := max(f.Line, 1), max(f.Column, 1)
	return sarifRegion{line, column, line, column + max(1, utf8.RuneCountInString(f.Excerpt.At))}
}

func (p *sarifPrinter) leftOut() int {
	return p.found[level(validation.Deny)] + p.found[level(validation.Warn)] - maxResults
}

func (p *sarifPrinter) overflowNote() string {
	return fmt.Sprintf("GitHub takes %d results, so the SARIF lacks %s, warnings before denials: -o json prints all findings",
		maxResults, plaintext.Count(p.leftOut(), "finding"))
}

func (p *sarifPrinter) finish(string) {
	roomForWarnings := maxResults - p.found[level(validation.Deny)]
	for _, result := range p.results {
		if result.Level == level(validation.Warn) {
			if roomForWarnings--; roomForWarnings < 0 {
				continue
			}
		}
		p.add(result)
	}
	rules := make([]sarifRule, len(p.rules))
	for i, rule := range p.rules {
		rules[i] = sarifRule{
			ID: rule.ID, Help: sarifText{rule.Remedy},
			Short: sarifText{plaintext.Clip(firstSentence(rule.Consequence), maxDescription)},
			Full:  sarifText{plaintext.Clip(rule.Consequence, maxDescription)},
		}
		rules[i].Defaults.Level = level(rule.Severity)
	}
	p.close("],\n" + `"tool":{"driver":{"name":"zookeeper-webhook","rules":`)
	p.encode(rules)
	_, _ = p.out.WriteString("}}}]}\n")
}
