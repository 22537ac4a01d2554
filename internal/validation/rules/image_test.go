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

func TestAnImageThatAnUpdateLeavesOut(t *testing.T) {
	const pinned, warns = "spec: {image: {repository: own/zk, tag: '1'}}", "warn image-reset spec.image."
	cases{
		"both parts":  {Before: pinned, Object: "spec: {}", Want: warns + "repository; " + warns + "tag"},
		"the default": {Before: "spec: {image: {tag: 0.2.14}}", Object: "spec: {replicas: 5}"},
		"beside another default that hides intent": {
			Before: "spec: {image: {tag: '1'}, replicas: 3}", Object: "spec: {}", Want: warns + "tag",
		},
		"Adobe's repository is its default": {
			Before: `spec: {image: {repository: example.com/adobe/zookeeper-operator/zookeeper, tag: "3.8"}}`,
			Object: `spec: {image: {repository: "", tag: ""}}`, Want: warns + "tag",
		},
	}.Check(t, reviewer(t))
}
