package images

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

// Bases maps custom builds to the known images that they are based on. A key is a repository, with or without a tag.
type Bases map[string]base

// base has no tag if the custom build uses the same tag as its base.
type base struct{ repository, tag string }

// ParseBases reads settings of the form OWN=KNOWN.
func ParseBases(settings []string) (Bases, error) {
	bases := Bases{}
	for _, setting := range settings {
		own, known, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("write each as OWN=KNOWN, where KNOWN is one of %s", describeReleases())
		}
		if _, err := reference.ParseNormalizedNamed(own); err != nil || strings.Contains(own, "@") {
			return nil, errors.New("before the equals sign, write a repository with or without a tag, and no digest")
		}
		repository, tag := Split(known)
		if image := Identify(repository, tag); image.Publisher == nil || tag != "" && image.Release == nil {
			return nil, fmt.Errorf("the base of %s is not a known image: those are %s", own, describeReleases())
		}
		bases[own] = base{repository, tag}
	}
	return bases, nil
}

func describeReleases() string {
	names := make([]string, len(releases))
	for i, release := range releases {
		names[i] = release.String()
	}
	return strings.Join(slices.Compact(names), ", ")
}

// Identify is like the function Identify, and also recognises the custom builds.
func (b Bases) Identify(repository, tag string) Image {
	repository, tag = withoutDigest(repository, tag)
	known, isOwn := b[repository+":"+tag]
	if !isOwn {
		known, isOwn = b[repository]
	}
	if !isOwn {
		return Identify(repository, tag)
	}
	image := Identify(known.repository, cmp.Or(known.tag, tag))
	image.IsRebuilt = true
	return image
}
