package defaulting

import (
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
