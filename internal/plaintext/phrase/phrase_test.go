package phrase

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

func TestPathsAreTranslatedAndTheUsersTextIsNot(t *testing.T) {
	path := fieldpath.Parse("spec.containers")
	nested := Of("%q is wrong: %s", "spec.containers", Of("edit %s", path))
	renamed := nested.WithPaths(func(p fieldpath.Path) fieldpath.Path { return p.Parent().Child("extraContainers") })
	if got, want := renamed.String(), `"spec.containers" is wrong: edit spec.extraContainers`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := nested.String(), `"spec.containers" is wrong: edit spec.containers`; got != want {
		t.Errorf("the original became %s", got)
	}
}

func TestTheWordsForASolrCloudApplyAtAnyDepth(t *testing.T) {
	p := Of("fails: %s", Of("set %s", "ports").OrInSolrCloud("ask %s", "solr")).WithTexts(strings.ToUpper)
	if cluster, cloud := p.String(), p.ForSolrCloud().String(); cluster != "fails: set PORTS" || cloud != "fails: ask SOLR" {
		t.Errorf("got %q and %q", cluster, cloud)
	}
}

func TestTheUsersTextStaysOneLineOfText(t *testing.T) {
	if got, want := Of("the key %s", "a\n\x1b%s").String(), `the key a\n\x1b%s`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
