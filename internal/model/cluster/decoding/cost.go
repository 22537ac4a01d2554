package decoding

import (
	"bytes"
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Cost estimates the time to check a value in the worst case, in units of about 100 ns. "make cost-search" looks for
// specs that take longer than these prices predict.
const (
	// The largest valid spec, with 24,000 variables, takes two thirds of this.
	costLimit = 750_000
	// Scanning the parts that are left out has a cost too. It is capped, so that an ordinary spec is still checked.
	leftOutBytesPerUnit = 2
	ordinaryCost        = 50_000

	// No spec this short costs much, whatever it holds.
	alwaysCheap   = 4000
	maxStatusSize = 256 << 10

	maxValues      = 100_000
	maxItems       = 2000
	maxPorts       = 500
	maxExtraConfig = 1000
	maxGaps        = 1000
)

// price is the cost of one value, plus a cost for each KiB of its text.
type price struct {
	each, perKiB int
	// perLine applies where each line can become a finding, whose path holds the key.
	perLine int
}

var (
	// Most text meets a regular expression, some of it in several children.
	checkedText = price{each: 40, perKiB: 1024}
	freeText    = price{each: 4, perKiB: 48}
)

// prices lists the fields that cost more or less than their type suggests, by their last one or two names.
var prices = map[string]price{
	"containers":        {each: 1000},
	"initContainers":    {each: 1000},
	"volumes":           {each: 200},
	"ports":             {each: 800},
	"env":               {each: 12},
	"env.name":          {each: 4, perKiB: 128},
	"env.value":         freeText,
	"command":           freeText,
	"args":              freeText,
	"annotations":       {each: 150, perKiB: 48},
	"labels":            {each: 150, perKiB: 3072},
	"image":             {each: 200, perKiB: 8192},
	"image.repository":  {each: 200, perKiB: 32768},
	"image.tag":         {each: 200, perKiB: 32768},
	"matchLabelKeys":    {each: 300, perKiB: 1024},
	"mismatchLabelKeys": {each: 300, perKiB: 1024},
	"additionalConfig":  {each: 100, perKiB: 256, perLine: 60},
}

func priceOf(k kind, place string) price {
	if k == list || k == mapping {
		return price{each: 4}
	}
	for _, name := range []string{place, lastName(place)} {
		if listed, ok := prices[name]; ok {
			return listed
		}
	}
	switch k {
	case structure:
		return price{each: 60}
	case quantity:
		return price{each: 300, perKiB: 1024}
	case boolean, integer:
		return price{each: 15}
	default:
		return checkedText
	}
}

func itemLimit(place string) int {
	switch lastName(place) {
	case "ports":
		return maxPorts
	case "additionalConfig":
		return maxExtraConfig
	default:
		return maxItems
	}
}

func lastName(place string) string { return place[strings.LastIndexByte(place, '.')+1:] }

// of returns the cost of a scalar. key is empty outside maps.
func (p price) of(key, value []byte) int {
	cost := p.each + p.perKiB*len(value)/1024
	if len(key) > 0 {
		cost += checkedText.each + max(p.perKiB, checkedText.perKiB)*len(key)/1024
	}
	if p.perLine > 0 {
		// In JSON, each line break starts with a backslash.
		lines := bytes.Count(value, []byte{'\\'}) + bytes.Count(key, []byte{'\\'})
		cost += lines * (p.perLine + len(key)/16)
	}
	return cost
}

// Commas estimate the number of values, and are quick to count.
func commasIn(data []byte) int { return bytes.Count(data, []byte{','}) }

func isHuge(data []byte) bool { return len(data) > maxValues && commasIn(data) > maxValues }

// hugeParts returns the parts that are skipped unread, since even a walk through a million values takes too long.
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
		if values > maxValues {
			cuts, values = append(cuts, p.cut), values-p.cost
		}
	}
	return inOrder(cuts)
}
