package rules

import (
	"strings"
	"testing"
)

func TestImages(t *testing.T) {
	const malformed = "deny image-reference spec.image."
	digest := strings.Repeat("a", 64)
	cases{
		"a digest in the tag":  {Object: inSpec(`image: {tag: "1@sha256:` + digest + `"}`)},
		"a digest across both": {Object: inSpec(`image: {repository: "a/b@sha256", tag: ` + digest + "}")},
		"a digest cut short":   {Object: inSpec(`image: {repository: "a/b@sha256", tag: abc}`), Want: malformed + "tag"},
		"both halves wrong":    {Object: inSpec("image: {repository: A, tag: a b}"), Want: malformed + "repository; " + malformed + "tag"},
		"a mirror of a general": {
			Object: inSpec("image: {repository: a.example/library/zookeeper}"), Want: "warn image-without-scripts spec.image.repository",
		},
	}.Check(t, reviewer(t))
}

func TestAnEmptyImageOnAdobesForkMayBeTheOneThatRuns(t *testing.T) {
	cases{"its default": {
		Before: `spec: {image: {repository: example.com/adobe/zookeeper-operator/zookeeper, tag: "3.8"}}`,
		Object: `spec: {image: {repository: "", tag: ""}}`,
	}}.Check(t, reviewer(t))
}
