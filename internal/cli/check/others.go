package check

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func (c *Checker) checkOtherKind(o *manifest.Object, to *output.Report) {
	field, message := o.NearMiss()
	if message == "" || c.severities.wrongKind == validation.Off {
		to.Skipped++
		noteMention(o, to)
		return
	}
	to.AddObject(placeAll(o, validation.Findings{{Rule: wrongKind, Severity: c.severities.wrongKind, Field: field, Message: message}}))
}

// NoteMentions names what a file holds that could hide a cluster. It is for a file that is not checked, so a fault in it is no error.
func NoteMentions(file *manifest.File, to *output.Report) {
	if !manifest.MentionsZooKeeper(file.Relative) && !manifest.MentionsZooKeeper(file.Text()) {
		return
	}
	for document, err := range file.Documents() {
		if err != nil {
			// As with a Helm template, nothing tells what it holds.
			to.AddMention(file.Path, "", "")
			return
		}
		for _, o := range document.Objects() {
			noteMention(o, to)
		}
	}
}

func noteMention(o *manifest.Object, to *output.Report) {
	if o.MayHideCluster() {
		place, _ := o.Locate(nil)
		to.AddMention(place.File, o.GetKind(), o.GetName())
	}
}
