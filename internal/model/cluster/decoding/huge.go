package decoding

import (
	"bytes"
	"hash/maphash"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Commas are quick to count, and there is one for nearly every value.
func commasIn(data []byte) int { return bytes.Count(data, []byte{','}) }

func isHuge(data []byte) bool { return len(data) > mostValues && commasIn(data) > mostValues }

// hugeParts returns the parts that must go unread, since even a walk through a million values costs too much.
func hugeParts(section string, data jsontext.Value, of *shape) (cuts []cut) {
	if !isHuge(data) {
		return nil
	}
	w, values := &screener{section: section}, 0
	w.walk(data, of, func(*shape) error {
		value, err := w.Value()
		if err != nil || value.Kind() != '[' && value.Kind() != '{' {
			return err
		}
		digest := strconv.FormatUint(maphash.Bytes(digestSeed, value), 16)
		gap := Gap{Field: w.path(), Cause: TooLarge, Content: digest, Detail: partLeftOut, Unread: true}
		w.parts = append(w.parts, part{cut{gap, w.Offset() - len(value), w.Offset(), "null"}, commasIn(value)})
		values += commasIn(value)
		return nil
	})
	for _, p := range w.parts {
		if values > mostValues {
			cuts, values = append(cuts, p.cut), values-p.cost
		}
	}
	return inOrder(cuts)
}
