package fleet

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// imageAge is no finding: the default image is such a one, so every cluster would have it.
type imageAge struct{ isUnmaintained, isOnNewKernel bool }

// From this version on, /proc/cgroups may lack controllers that the Java of Pravega's images expects.
var newKernel = version.MajorMinor(6, 12)

func ageOf(c *cluster.Cluster) (age imageAge) {
	if c.IsPartial() || !c.Image.IsStock() || c.Image.Publisher.IsMaintained {
		return age
	}
	age.isUnmaintained = true
	if _, isOff := c.Member().JVM.Last("-XX:-UseContainerSupport"); isOff {
		return age
	}
	for pod := range state.Pods.All(c.State) {
		if node, _ := state.Nodes.Get(c.State, pod.Spec.NodeName); node != nil && pod.Labels["app"] == c.Name {
			kernel, err := version.ParseGeneric(node.Status.NodeInfo.KernelVersion)
			age.isOnNewKernel = age.isOnNewKernel || err == nil && kernel.AtLeast(newKernel)
		}
	}
	return age
}

// NoteOnImages says how many of the clusters run an image that is no longer maintained, or returns "" if none does.
func NoteOnImages(all []Audited, docs validation.Docs) string {
	var unmaintained, onNewKernel int
	for _, audited := range all {
		if audited.age.isUnmaintained {
			unmaintained++
		}
		if audited.age.isOnNewKernel {
			onNewKernel++
		}
	}
	if unmaintained == 0 {
		return ""
	}
	note := fmt.Sprintf("Pravega's images are no longer maintained, and are used by %d of %s.", unmaintained, plaintext.Count(len(all), "cluster"))
	if onNewKernel > 0 {
		note += fmt.Sprintf(" Their Java may fail to start on Linux %s or later, which is under %d of them.", newKernel, onNewKernel)
	}
	return note + " See " + docs.Link("move-to-adobes-fork") + "."
}
