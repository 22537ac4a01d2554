//go:build node

package node

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the random manifests and edits")
	manifests = flag.Int("manifests", 50, "how many random manifests to run on each stand-in")
)

var choice = regexp.MustCompile(`<[^<>]*>`)

// What we admit in silence must form an ensemble, let the operator in, and survive the restart of a member.
func TestRandomManifest(t *testing.T) {
	t.Parallel()
	var ingredients map[string][]string
	check(t, yaml.UnmarshalStrict([]byte(readFile(t, "testdata/ingredients.yaml")), &ingredients))
	for number := range *manifests {
		t.Run(fmt.Sprintf("%03d", number), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(*seed, uint64(number)))
			size := []int{1, 3, 3}[random.IntN(3)]
			manifest := drawManifest(t, random, size, ingredients)
			t.Log(manifest)
			e := create(t, manifest)
			// A drawn probe may need a minute to pass.
			e.patience *= 2
			e.mustWork()
			e.restart(random.IntN(size))
			e.mustWork()
		})
	}
}

// drawManifest tries two ingredients of each subject, and keeps those about which the rules stay silent.
func drawManifest(t *testing.T, random *rand.Rand, size int, ingredients map[string][]string) string {
	kept := []string{replicas(size), quickProbes}
	for _, subject := range slices.Sorted(maps.Keys(ingredients)) {
		for range 2 {
			candidate := append(slices.Clone(kept), draw(random, ingredients[subject]))
			if len(findingsOf(t, manifestOf(t, blend(t, candidate)))) == 0 {
				kept = candidate
			}
		}
	}
	manifest := blend(t, kept)
	if findings := findingsOf(t, manifestOf(t, manifest)); len(findings) > 0 {
		t.Fatalf("%s gets %v", manifest, findings)
	}
	return manifest
}

// draw picks one of some fields of a spec, and one value for each of its <choices|like this>.
func draw(random *rand.Rand, fields []string) string {
	return "spec: {" + choice.ReplaceAllStringFunc(fields[random.IntN(len(fields))], func(written string) string {
		options := strings.Split(strings.Trim(written, "<>"), "|")
		return options[random.IntN(len(options))]
	}) + "}"
}

// blend merges YAML fragments into JSON. Unlike a merge patch, it joins lists.
func blend(t *testing.T, fragments []string) string {
	var whole any
	for _, fragment := range fragments {
		var part any
		if err := yaml.UnmarshalStrict([]byte(fragment), &part); err != nil {
			t.Fatalf("%s: %v", fragment, err)
		}
		whole = join(whole, part)
	}
	encoded, err := json.Marshal(whole)
	check(t, err)
	return string(encoded)
}

func join(base, addition any) any {
	switch base := base.(type) {
	case map[string]any:
		for key, value := range addition.(map[string]any) {
			base[key] = join(base[key], value)
		}
		return base
	case []any:
		return append(base, addition.([]any)...)
	default:
		return addition
	}
}
