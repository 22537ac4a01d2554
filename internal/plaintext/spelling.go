package plaintext

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// No name that we know is this long, and comparing costs time by length.
const longestCompared = 100

// Nearest returns the candidate closest to typed, ignoring letter case, and
// whether it is close enough to be a slip of the hand.
func Nearest(typed string, candidates []string) (nearest string, near bool) {
	typed = strings.ToLower(typed[:min(len(typed), longestCompared)])
	best := -1
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(typed, strings.ToLower(candidate)); best < 0 || distance < best {
			nearest, best = candidate, distance
		}
	}
	return nearest, best >= 0 && best <= max(1, len(nearest)/3)
}
