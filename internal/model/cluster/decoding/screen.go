package decoding

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

const partLeftOut = "the spec is too large as a whole, so this part was not checked"

// cut is a gap, with the range of bytes to remove so that the rest can be decoded.
type cut struct {
	Gap
	start, end  int
	replacement string
}

// part is an outermost list or map, or a single value outside of any. A spec that costs too much loses whole parts.
type part struct {
	cut
	cost int
}

// step is a fieldpath.Step that is only allocated if a gap needs it.
type step struct {
	name  []byte
	index int
	// in is the kind of the parent.
	in kind
}

// screener walks the JSON before it is decoded, since three bytes of JSON can become a whole container in memory.
type screener struct {
	*rawjson.Scanner
	section string
	at      []step
	inPart  bool
	// readPart consumes a part.
	readPart func(*shape) error

	cuts  []cut
	parts []part
	// cost and digest are running totals, so a part's value is the difference between its end and its start.
	cost   int
	digest uint64
}

// screen returns what must be left out of a section. leftOut is the number of bytes that were already removed.
func screen(section string, data jsontext.Value, of *shape, leftOut int) []cut {
	w := &screener{section: section}
	w.walk(data, of, w.part)
	return inOrder(w.withinCostLimit(leftOut))
}

func (w *screener) walk(data jsontext.Value, of *shape, readPart func(*shape) error) {
	// The data was scanned before, so it is well-formed.
	_ = rawjson.Scan(data, func(s *rawjson.Scanner) error {
		w.Scanner, w.readPart = s, readPart
		return w.value(of, nil)
	})
	slices.SortStableFunc(w.parts, func(a, b part) int { return b.cost - a.cost })
}

func inOrder(cuts []cut) []cut {
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return cuts
}

// withinCostLimit adds the costliest parts to the cuts, until the rest can be checked.
func (w *screener) withinCostLimit(leftOut int) []cut {
	cuts := w.cuts
	for _, c := range cuts {
		leftOut += c.end - c.start
	}
	for _, p := range w.parts {
		if w.cost <= max(costLimit-leftOut/leftOutBytesPerUnit, ordinaryCost) {
			break
		}
		cuts = slices.DeleteFunc(cuts, func(c cut) bool { return c.Cause == TooLarge && c.Field.HasPrefix(p.Field) })
		cuts = append(cuts, p.cut)
		w.cost -= p.cost
		leftOut += p.end - p.start
	}
	return cuts
}

func (w *screener) value(s *shape, key []byte) error {
	next := w.Peek()
	switch {
	case s.kind == structure && next == '{':
		w.cost += s.each
		return w.Object(func(name rawjson.Name) error { return w.field(s, name.Text) })
	case !w.inPart && next != 'n':
		return w.readPart(s)
	case s.kind == list && next == '[', s.kind == mapping && next == '{':
		w.cost += s.each
		return w.collection(s)
	}
	value, err := w.Value()
	if err == nil {
		w.scalar(s, key, value)
	}
	return err
}

// The operator's decoder skips a field that it does not know, such as a fork's.
func (w *screener) field(of *shape, name []byte) error {
	s := of.fields[string(name)]
	if s == nil {
		return w.Skip()
	}
	return w.below(step{name: name, in: structure}, s, nil)
}

func (w *screener) below(next step, s *shape, key []byte) error {
	w.at = append(w.at, next)
	err := w.value(s, key)
	w.at = w.at[:len(w.at)-1]
	return err
}

func (w *screener) part(s *shape) error {
	start, cost, digest := w.NextOffset(), w.cost, w.digest
	w.inPart = true
	err := w.value(s, nil)
	w.inPart = false
	// Leaving out a cheap part would gain nothing.
	if w.cost-cost > ordinaryCost/100 {
		gap := w.tooLarge(digest, partLeftOut)
		w.parts = append(w.parts, part{cut{gap, start, w.Offset(), "null"}, w.cost - cost})
	}
	return err
}

// collection keeps the items up to the limit. It still scans the rest for values that would stop the operator.
func (w *screener) collection(s *shape) (err error) {
	var (
		items, keptEnd, keptCost int
		keptDigest               uint64
	)
	item := func(key []byte) error {
		err := w.below(step{name: key, index: items, in: s.kind}, s.item, key)
		items++
		if items == s.maxItems {
			keptEnd, keptCost, keptDigest = w.Offset(), w.cost, w.digest
		}
		return err
	}
	if s.kind == list {
		err = w.Array(func() error { return item(nil) })
	} else {
		err = w.Object(func(name rawjson.Name) error { return item(name.Text) })
	}
	if items > s.maxItems && len(w.cuts) < maxGaps {
		gap := w.tooLarge(keptDigest,
			fmt.Sprintf("there are %d items here, and those after the first %d were not checked", items, s.maxItems))
		w.cuts = append(w.cuts, cut{gap, keptEnd, w.Offset() - 1, ""})
		w.cost = keptCost
	}
	return err
}

var digestSeed = maphash.MakeSeed()

func (w *screener) scalar(s *shape, key []byte, value jsontext.Value) {
	w.cost += s.of(key, value)
	// The operator's own writes drop zeros and respell quantities, which must not count as a change.
	if s.kind != quantity && !isZero(value) {
		w.digest += maphash.Bytes(digestSeed, value) * (maphash.Bytes(digestSeed, w.lastName()) | 1)
	}
	switch {
	case value.Kind() == 'n':
	case s.kind == quantity && isEndless(value):
		w.leaveOut(s, value, EndlessQuantity)
	case !s.holds(value):
		w.leaveOut(s, value, Undecodable)
	}
}

func isZero(value jsontext.Value) bool {
	switch string(value) {
	case "null", "0", "false", `""`:
		return true
	}
	return false
}

func (w *screener) lastName() []byte {
	if len(w.at) == 0 {
		return nil
	}
	return w.at[len(w.at)-1].name
}

func (w *screener) leaveOut(s *shape, value jsontext.Value, cause Cause) {
	if len(w.cuts) >= maxGaps {
		// The whole part goes instead.
		w.cost += costLimit
		return
	}
	gap := Gap{Field: w.path(), Cause: cause, Content: string(value), Detail: s.describe()}
	w.cuts = append(w.cuts, cut{gap, w.Offset() - len(value), w.Offset(), "null"})
}

func (w *screener) tooLarge(digestBefore uint64, detail string) Gap {
	return Gap{Field: w.path(), Cause: TooLarge, Content: strconv.FormatUint(w.digest-digestBefore, 16), Detail: detail}
}

func (w *screener) path() fieldpath.Path {
	path := append(make(fieldpath.Path, 0, 1+len(w.at)), fieldpath.Step{Name: w.section})
	for _, s := range w.at {
		name := string(s.name)
		if s.in == list {
			name = strconv.Itoa(s.index)
		}
		path = append(path, fieldpath.Step{Name: name, Bracketed: s.in != structure})
	}
	return path
}
