//go:build unix

package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

type candidate struct {
	recipe
	ratio float64
}

const (
	maxStrands = 4
	shown      = 12
)

// search keeps the costliest recipe for each field that a first strand starts with, so that
// one kind of costly spec does not crowd out the others, and mutates those.
func search(m *meter, random *rand.Rand, deadline time.Time) (results []result, tries int) {
	best := map[string]candidate{}
	for time.Now().Before(deadline) {
		next := recipe{newStrand(random, nil)}
		if len(best) > 0 && random.IntN(4) > 0 {
			niches := slices.Sorted(maps.Keys(best))
			a, b := best[pick(random, niches)], best[pick(random, niches)]
			if b.ratio > a.ratio {
				a = b
			}
			next = a.mutated(random)
		}
		request, fits := next.request()
		if !fits {
			continue
		}
		tries++
		if ratio := m.ratio(request); ratio > best[next.niche()].ratio {
			best[next.niche()] = candidate{next, ratio}
		}
	}
	ranked := slices.SortedFunc(maps.Values(best), func(a, b candidate) int { return cmp.Compare(b.ratio, a.ratio) })
	for _, c := range ranked[:min(len(ranked), shown)] {
		request, _ := c.request()
		results = append(results, result{fmt.Sprint(c.recipe), m.confirmedRatio(request)})
	}
	return results, tries
}

// niche is the first two fields of the first strand.
func (r recipe) niche() string {
	var names []string
	for _, step := range r[0].steps[:min(len(r[0].steps), 2)] {
		names = append(names, step.name)
	}
	return strings.Join(names, ".")
}

func (r recipe) mutated(random *rand.Rand) recipe {
	next := slices.Clone(r)
	i := random.IntN(len(next))
	s := &next[i]
	s.steps = slices.Clone(s.steps)
	switch random.IntN(7) {
	case 0:
		s.unit = pick(random, units)
	case 1:
		s.length = scaled(random, s.length)
	case 2, 3, 4:
		step := &s.steps[random.IntN(len(s.steps))]
		step.count = scaled(random, step.count)
	case 5:
		*s = newStrand(random, s.steps[:random.IntN(len(s.steps))])
	default:
		next = append(next[:min(len(next), maxStrands-1)], newStrand(random, s.steps[:random.IntN(len(s.steps))]))
	}
	return next
}

func scaled(random *rand.Rand, number int) int {
	const most = 1 << 20
	return min(max(1, int(float64(number)*pick(random, []float64{0.1, 0.7, 1.2, 1.5, 2, 10}))), most)
}
