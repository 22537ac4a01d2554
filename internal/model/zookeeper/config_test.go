package zookeeper

import (
	"errors"
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		text string
		want []Property
		err  error
	}{
		{text: " a = b \n", want: []Property{{"a", "b "}}},
		{text: "a b=c\rd:e\r\n", want: []Property{{"a", "b=c"}, {"d", "e"}}},
		{text: `a\=b=\u0041\t\\\q` + "\n", want: []Property{{"a=b", "A\t\\q"}}},
		{text: "a=b\\\n  c\n", want: []Property{{"a", "bc"}}},
		{text: "a=b\\\n\n", want: []Property{{"a", "b"}}},
		{text: "#a=b\\\n!\\u\n"},
		{text: "a=b\\\n", err: ErrContinued},
		{text: "a=c:\\users\n", err: ErrMalformedEscape},
		{text: "a=\\u12\n", err: ErrMalformedEscape},
	} {
		if got, err := ParseProperties(c.text); !slices.Equal(got, c.want) || !errors.Is(err, c.err) {
			t.Errorf("%q: got %q, %v", c.text, got, err)
		}
	}
}
