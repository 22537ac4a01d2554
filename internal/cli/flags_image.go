package cli

import (
	"cmp"
	"fmt"

	"github.com/distribution/reference"
	"github.com/spf13/pflag"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/installed"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
)

const repositoryFlag, tagFlag, baseFlag = "default-image-repository", "default-image-tag", "image-base"

// imageFlags say which image a cluster runs.
type imageFlags struct {
	flags        *pflag.FlagSet
	given        defaulting.Image
	baseSettings []string

	// parse sets these.
	bases    images.Bases
	operator *installed.Operator
}

func (f *imageFlags) register(flags *pflag.FlagSet) {
	f.flags = flags
	const usage = " for clusters that name none; empty, or unset with a fork's CRD, leaves it to the operator"
	flags.StringVar(&f.given.Repository, repositoryFlag, defaulting.OperatorImage.Repository, "repository"+usage)
	flags.StringVar(&f.given.Tag, tagFlag, defaulting.OperatorImage.Tag, "tag"+usage)
	flags.StringSliceVar(&f.baseSettings, baseFlag, nil,
		"check your own image like the known image that it is built on, as `OWN=KNOWN` (repeatable)")
}

func (f *imageFlags) parse() (err error) {
	given, own := f.given, defaulting.OperatorImage
	image := cmp.Or(given.Repository, own.Repository) + ":" + cmp.Or(given.Tag, own.Tag)
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return fmt.Errorf("--%s and --%s make %q: %w", repositoryFlag, tagFlag, image, err)
	}
	var chosen defaulting.Image
	if f.flags.Changed(repositoryFlag) {
		chosen.Repository = given.Repository
	}
	if f.flags.Changed(tagFlag) {
		chosen.Tag = given.Tag
	}
	f.operator = installed.NewOperator(given, chosen)
	if f.bases, err = images.ParseBases(f.baseSettings); err != nil {
		return fmt.Errorf("--%s: %w", baseFlag, err)
	}
	return nil
}
