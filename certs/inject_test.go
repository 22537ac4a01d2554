package certs

import (
	"maps"
	"slices"
	"testing"
)

func TestEveryHookOfOurServiceGetsTheBundle(t *testing.T) {
	const (
		ours   = `{"clientConfig":{"service":{"namespace":"n","name":"s"}}}`
		theirs = `{"clientConfig":{"service":{"namespace":"other","name":"s"}}}`
		byURL  = `{"clientConfig":{"url":"https://localhost"}}`
	)
	for object, want := range map[string][]string{
		`{"webhooks":[` + ours + `,` + theirs + `,` + byURL + `,` + ours + `]}`: {
			"/webhooks/0/clientConfig/caBundle", "/webhooks/3/clientConfig/caBundle",
		},
		`{"spec":{"conversion":{"webhook":` + ours + `}}}`:   {"/spec/conversion/webhook/clientConfig/caBundle"},
		`{"spec":{"conversion":{"webhook":` + theirs + `}}}`: nil,
	} {
		bundles := must(bundlesFor(Options{Namespace: "n", Service: "s"}, []byte(object)))
		if got := slices.Sorted(maps.Keys(bundles)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", object, got)
		}
	}
}
