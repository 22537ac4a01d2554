package decoding

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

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
