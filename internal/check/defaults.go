package check

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// Defaulted is one document with its defaults, and the results of checking it.
type Defaulted struct {
	// Text is empty if the document is empty, or cannot be read.
	Text    string
	Results []Result
}

// Defaulter adds the webhook's defaults to manifests.
type Defaulter struct {
	*Checker
	// IsPatch is called once for each file, in order. A patch gets no defaults, which would override the values of its base.
	IsPatch func(*manifest.File) bool
	// Render returns a document's text. isChanged is set if the document has a cluster.
	Render func(d *manifest.Document, isChanged bool) (string, error)
}

// Each works on every core, and collects the documents in their order.
func (d Defaulter) Each(ctx context.Context, files manifest.Files, collect func(Defaulted)) error {
	var patches sync.Map
	marked := func(yield func(*manifest.File, error) bool) {
		for file, err := range files {
			if err == nil && d.IsPatch(file) {
				patches.Store(file, true)
			}
			if !yield(file, err) {
				return
			}
		}
	}
	read := func(document *manifest.Document, parseErr error) ([]Defaulted, error) {
		if parseErr != nil {
			return []Defaulted{{Results: d.results(ctx, document, parseErr, d.Check)}}, nil
		}
		if document.IsEmpty() {
			return nil, nil
		}
		var (
			defaulted Defaulted
			clusters  int
			err       error
		)
		if _, isPatch := patches.Load(document.File()); !isPatch {
			defaulted.Results = d.results(ctx, document, nil, d.Check)
			clusters, err = d.applyDefaults(document)
		}
		if err == nil {
			defaulted.Text, err = d.Render(document, clusters > 0)
		}
		if err != nil {
			return nil, document.File().Describe(err)
		}
		return []Defaulted{defaulted}, nil
	}
	return manifest.EachDocument(marked, runtime.GOMAXPROCS(0), (*manifest.Document).Parse, read, collect)
}

// applyDefaults gives the document's clusters the webhook's defaults. No field is pruned.
func (c *Checker) applyDefaults(d *manifest.Document) (clusters int, err error) {
	for o, version := range d.Clusters() {
		clusters++
		encoded, err := conversion.EncodeAs(&o.Unstructured, api.V1beta1)
		if err == nil {
			encoded, err = c.Reviewer.Default(encoded)
		}
		if err == nil {
			err = o.Replace(encoded, version)
		}
		if err != nil {
			return clusters, fmt.Errorf("cannot apply the defaults: %w", err)
		}
	}
	return clusters, nil
}
