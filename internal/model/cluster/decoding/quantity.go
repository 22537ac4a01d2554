package decoding

import (
	"bytes"
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	longestQuantity  = 256
	mostExponentSize = 3
	digits           = "0123456789"
)

var errEndlessQuantity = errors.New("the quantity is too long, or its exponent too large, to be parsed")

// isEndless tells, without parsing it, that a quantity takes too long to parse.
func isEndless(value []byte) bool {
	if len(value) > longestQuantity {
		return true
	}
	at := bytes.IndexAny(value, "eE")
	if at < 0 {
		return false
	}
	exponent := bytes.TrimLeft(value[at+1:], "+-0")
	return len(exponent)-len(bytes.TrimLeft(exponent, digits)) > mostExponentSize
}

// isQuantity parses a value with each run of digits shortened to one, which
// is as valid as the original and needs no big numbers.
func isQuantity(value []byte) bool {
	short := make([]byte, 0, 16)
	for _, c := range value {
		switch {
		case c < '0' || c > '9':
			short = append(short, c)
		case !bytes.HasSuffix(short, []byte{'1'}):
			short = append(short, '1')
		}
	}
	var parsed resource.Quantity
	return parsed.UnmarshalJSON(short) == nil
}
