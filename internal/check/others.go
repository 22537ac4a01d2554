package check

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/output"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

func (c *Checker) checkOtherKind(o *manifest.Object, to *output.Report) {
	field, message := o.NearMiss()
	if message == "" || c.severities.wrongKind == validation.Off {
		to.Skipped++
		return
	}
	to.AddObject(placeAll(o, validation.Findings{{Rule: wrongKind, Severity: c.severities.wrongKind, Field: field, Message: message}}))
}
