package defaulting

import (
	"sync/atomic"

	"github.com/pravega/zookeeper-operator/api/v1beta1"
)

// Image is the default image. An empty field is left to the operator.
type Image struct{ Repository, Tag string }

// OperatorImage is what Pravega's operator would fill in.
var OperatorImage = Image{v1beta1.DefaultZkContainerRepository, v1beta1.DefaultZkContainerVersion}

// ImageSource gives the default image, which can change while a server runs.
type ImageSource interface {
	// Current is what a new cluster gets.
	Current() Image
	// Chosen is the part of the image that the administrator has set. Only this part is filled in on an update.
	Chosen() Image
}

// Current lets a fixed Image serve as an ImageSource.
func (i Image) Current() Image { return i }

// Chosen is empty, since a plain Image is the operator's own default.
func (Image) Chosen() Image { return Image{} }

// ImageChoice is one image for Pravega's operator and another for a fork. Goroutines may share it.
type ImageChoice struct {
	Pravega, Fork Image
	isFork        atomic.Bool
}

// Current is Pravega's image until SetFork says otherwise.
func (c *ImageChoice) Current() Image {
	if c.isFork.Load() {
		return c.Fork
	}
	return c.Pravega
}

// Chosen is the fork's image, since that has only what the administrator has set.
func (c *ImageChoice) Chosen() Image { return c.Fork }

// Matters reports whether a fork gets another image at all.
func (c *ImageChoice) Matters() bool { return c.Fork != c.Pravega }

// SetFork says whose CRD is at hand, and reports whether that changes the image.
func (c *ImageChoice) SetFork(isFork bool) (changed bool) {
	return c.isFork.Swap(isFork) != isFork && c.Matters()
}
