package decoding

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

const (
	maxQuantity     = 256
	maxExponentSize = 3
	digits          = "0123456789"
)

var errEndlessQuantity = errors.New("the quantity is too long, or its exponent too large, to be parsed")

// isEndless tells, without parsing it, that a quantity takes too long to parse.
func isEndless(value []byte) bool {
	if len(value) > maxQuantity {
		return true
	}
	at := bytes.IndexAny(value, "eE")
	if at < 0 {
		return false
	}
	exponent := bytes.TrimLeft(value[at+1:], "+-0")
	return len(exponent)-len(bytes.TrimLeft(exponent, digits)) > maxExponentSize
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

// QuantityScreen returns a check for JSON that Kubernetes' decoder is about to read into a T. It fails at the first
// quantity that would keep the parser busy. Every other fault is left to that decoder.
func QuantityScreen[T any]() func(data []byte) error {
	root := sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[T](), "") })
	return func(data []byte) (endless error) {
		w := &screener{}
		w.walk(data, root(), func(s *shape) error {
			return w.eachQuantity(s, func(value []byte) error {
				if isEndless(value) {
					endless = fmt.Errorf("%s: %w", w.path()[1:], errEndlessQuantity)
				}
				return endless
			})
		})
		return endless
	}
}

func (w *screener) eachQuantity(s *shape, visit func(value []byte) error) error {
	below := func(next step, s *shape) error {
		if s == nil {
			return w.Skip()
		}
		w.at = append(w.at, next)
		defer func() { w.at = w.at[:len(w.at)-1] }()
		return w.eachQuantity(s, visit)
	}
	switch next := w.Peek(); {
	case s.kind == structure && next == '{':
		return w.Object(func(name rawjson.Name) error {
			return below(step{name: name.Text, in: structure}, s.fields[string(name.Text)])
		})
	case s.kind == mapping && next == '{':
		return w.Object(func(name rawjson.Name) error { return below(step{name: name.Text, in: mapping}, s.item) })
	case s.kind == list && next == '[':
		index := -1
		return w.Array(func() error {
			index++
			return below(step{index: index, in: list}, s.item)
		})
	}
	value, err := w.Value()
	if err != nil || s.kind != quantity {
		return err
	}
	return visit(value)
}
