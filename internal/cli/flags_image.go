package cli

import (
	"cmp"
	"fmt"

	"github.com/distribution/reference"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

const repositoryFlag, tagFlag = "default-image-repository", "default-image-tag"

// imageFlags choose the image of clusters that name none. A flag that is not set holds only for Pravega's operator.
type imageFlags struct {
	flags  *pflag.FlagSet
	choice *defaulting.ImageChoice
}

func (f *imageFlags) register(flags *pflag.FlagSet) {
	f.flags, f.choice = flags, &defaulting.ImageChoice{}
	const usage = " for clusters that name none; empty, or unset with a fork's CRD, leaves it to the operator"
	flags.StringVar(&f.choice.Pravega.Repository, repositoryFlag, defaulting.OperatorImage.Repository, "repository"+usage)
	flags.StringVar(&f.choice.Pravega.Tag, tagFlag, defaulting.OperatorImage.Tag, "tag"+usage)
}

// settle comes after the flags are parsed, and before the other methods.
func (f *imageFlags) settle() error {
	given, own := f.choice.Pravega, defaulting.OperatorImage
	image := cmp.Or(given.Repository, own.Repository) + ":" + cmp.Or(given.Tag, own.Tag)
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return fmt.Errorf("--%s and --%s make %q: %w", repositoryFlag, tagFlag, image, err)
	}
	if f.flags.Changed(repositoryFlag) {
		f.choice.Fork.Repository = given.Repository
	}
	if f.flags.Changed(tagFlag) {
		f.choice.Fork.Tag = given.Tag
	}
	return nil
}

// see chooses the image by a CRD. The note is empty unless that changes the choice.
func (f *imageFlags) see(definition *conversion.CRD) (note string, err error) {
	pravega, err := schema.BuiltinCRD()
	if err != nil {
		return "", err
	}
	field := crd.ForkField(definition, pravega)
	switch {
	case !f.choice.SetFork(field != ""):
		return "", nil
	case field == "":
		return "the CRD is one of Pravega's again, so clusters that name no image get the default", nil
	}
	return fmt.Sprintf("the CRD is a fork's, with fields such as %s, so the default image is left to its operator "+
		"where --%s and --%s don't name it", plaintext.Quote(field), repositoryFlag, tagFlag), nil
}

// useCRD is see for a command that talks to a person.
func (f *imageFlags) useCRD(cmd *cobra.Command, definition *conversion.CRD) error {
	note, err := f.see(definition)
	if note != "" {
		say(cmd, "note: %s", note)
	}
	return err
}
