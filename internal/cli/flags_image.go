package cli

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/distribution/reference"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/defaulting"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/schema"
)

const repositoryFlag, tagFlag, baseFlag = "default-image-repository", "default-image-tag", "image-base"

// imageFlags say which image a cluster runs. The default depends on the CRD at hand, which can change while a server runs.
type imageFlags struct {
	flags *pflag.FlagSet
	// forPravega is the default with Pravega's CRD. chosen has only the parts that a flag has set.
	forPravega, chosen defaulting.Image
	baseSettings       []string
	bases              images.Bases
	variant            atomic.Pointer[operator.Variant]
}

func (f *imageFlags) register(flags *pflag.FlagSet) {
	f.flags = flags
	f.variant.Store(&operator.Variant{})
	const usage = " for clusters that name none; empty, or unset with a fork's CRD, leaves it to the operator"
	flags.StringVar(&f.forPravega.Repository, repositoryFlag, defaulting.OperatorImage.Repository, "repository"+usage)
	flags.StringVar(&f.forPravega.Tag, tagFlag, defaulting.OperatorImage.Tag, "tag"+usage)
	flags.StringSliceVar(&f.baseSettings, baseFlag, nil,
		"judge an image of your own like the known one that it is built on, as `OWN=KNOWN` (repeatable)")
}

// settle must be called after the flags are parsed, and before the other methods.
func (f *imageFlags) settle() (err error) {
	given, own := f.forPravega, defaulting.OperatorImage
	image := cmp.Or(given.Repository, own.Repository) + ":" + cmp.Or(given.Tag, own.Tag)
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return fmt.Errorf("--%s and --%s make %q: %w", repositoryFlag, tagFlag, image, err)
	}
	if f.flags.Changed(repositoryFlag) {
		f.chosen.Repository = given.Repository
	}
	if f.flags.Changed(tagFlag) {
		f.chosen.Tag = given.Tag
	}
	if f.bases, err = images.ParseBases(f.baseSettings); err != nil {
		return fmt.Errorf("--%s: %w", baseFlag, err)
	}
	return nil
}

func (f *imageFlags) operator() operator.Variant { return *f.variant.Load() }

// Current and Chosen make the flags a defaulting.ImageSource. A fork gets only what the administrator has set.
func (f *imageFlags) Current() defaulting.Image {
	if f.operator().IsFork {
		return f.chosen
	}
	return f.forPravega
}

func (f *imageFlags) Chosen() defaulting.Image { return f.chosen }

// see tells the operator by its CRD. It returns a note if that changes the default image, or what is assumed about it.
func (f *imageFlags) see(definition *conversion.CRD) (note string, err error) {
	pravega, err := schema.BuiltinCRD()
	if err != nil {
		return "", err
	}
	added := crd.AddedFields(definition, pravega)
	now := operator.VariantWith(added)
	switch was := f.variant.Swap(&now); {
	case *was == now, f.chosen == f.forPravega:
		return "", nil
	case !now.IsFork:
		return "the CRD is one of Pravega's again, so clusters that name no image get the default", nil
	}
	note = fmt.Sprintf("the CRD is a fork's, with fields such as %s, so the default image is left to its operator "+
		"where --%s and --%s don't name it", plaintext.Quote(added[0]), repositoryFlag, tagFlag)
	if now.Images != nil {
		note += fmt.Sprintf(", and is taken to be %s's", now.Images.Name)
	}
	return note, nil
}

// useCRD calls see, and prints the note for the user.
func (f *imageFlags) useCRD(cmd *cobra.Command, definition *conversion.CRD) error {
	note, err := f.see(definition)
	if note != "" {
		say(cmd, "note: %s", note)
	}
	return err
}
