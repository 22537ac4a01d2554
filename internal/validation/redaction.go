package validation

import (
	"reflect"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
)

// redacted returns a finding's message without the text that may be a password. Every finding passes through it.
func (c *Cluster) redacted(f *Finding) string {
	path, message := f.Field, f.Message
	if f.Rule.QuotesAnyField {
		path = specField
	}
	value, steps := fieldpath.Reach(reflect.ValueOf(&c.ZookeeperCluster), path)
	if steps < len(path) {
		return redact.Message(message, path, "")
	}
	if text, isScalar := fieldpath.ScalarText(value); isScalar || !f.Rule.QuotesAnyField && !redact.IsFreeText(path) {
		return redact.Message(message, path, text)
	}
	for _, leaf := range fieldpath.Leaves(value) {
		message = redact.Message(message, path.Join(leaf.Path), leaf.Text)
	}
	return message
}
