package redact

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
)

func TestValue(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"spec.pod.env[0].value", "hunter2", "..."},
		{"spec.pod.env[0].value", "1234", "..."},
		{"spec.pod.env[0].value", "true", "true"},
		{"spec.pod.env[0].name", "A hunter2", "A ..."},
		{"spec.pod.env[0].valueFrom.secretKeyRef.name", "keys", "keys"},
		{"spec.extraContainers[0].args[1]", "hunter2", "..."},
		{"spec.volumes[0].name", "A=hunter2", "A=..."},
		{"spec.volumes[0].name", "A=p@hunter2", "A=..."},
		{"spec.volumes[0].name", "A: p@hunter2", "A:..."},
		{"spec.image.repository", "me:a=b@host/zk", "...@host/zk"},
		{"spec.image.repository", "me:a@b@host/zk@sha256", "...@host/zk@sha256"},
		{"spec.image.tag", "1.0@sha256:abc", "1.0@sha256:abc"},
	} {
		if got := Value(fieldpath.Parse(c.path), c.text); got != c.want {
			t.Errorf("%q at %s: got %q, want %q", c.text, c.path, got, c.want)
		}
	}
}

func TestMessage(t *testing.T) {
	long := strings.Repeat("hunter2", 20)
	for _, c := range []struct{ message, text, want string }{
		{`bad value "a\"hunter2"`, `a"hunter2`, `bad value "..."`},
		{`bad value "` + long[:77] + `..."`, long, `bad value "..."`},
		{"2000 is above 2000Mi", "2000", "... is above 2000Mi"},
		{`bad item "hunter2"`, "first, hunter2", `bad item "..."`},
		{`write "2048"`, "2048m", `write "2048"`},
		{"write a number", "a", "write a number"},
	} {
		if got := Message(c.message, fieldpath.Parse("spec.pod.env[0].value"), c.text); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
