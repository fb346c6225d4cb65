// Package suggest finds the name that a user probably meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns "; did you mean NAME?" for the known name closest to word, or
// nothing if none is close.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word)
	best, least := "", max(2, len(word)/2)+1
	for _, name := range known {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(name)); distance < least || distance == least && name < best {
			best, least = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}
