package decoding

import (
	"bytes"
	"strings"
)

// Cost is counted in units of about 100 ns of judging, for a value that is as faulty as
// it can be. The prices come from "make cost-search", which looks for what they miss.
const (
	// The largest valid spec, with 24,000 variables, takes two thirds of this.
	costLimit = 750_000
	// Reading what is left out has its cost too, but cannot crowd out an ordinary spec.
	leftOutBytesPerUnit = 2
	ordinaryCost        = 50_000

	// No spec this short costs much, whatever it holds.
	alwaysCheap   = 4000
	largestStatus = 256 << 10

	mostValues      = 100_000
	mostItems       = 2000
	mostPorts       = 500
	mostExtraConfig = 1000
	mostGaps        = 1000
)

// price is the cost of one value, and of each 1,024 bytes that it has.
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

// prices has the places that differ from their kind, by their last one or two field names.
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
		return mostPorts
	case "additionalConfig":
		return mostExtraConfig
	default:
		return mostItems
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
