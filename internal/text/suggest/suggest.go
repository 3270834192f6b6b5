// Package suggest finds the word that a mistyped one was meant to be.
package suggest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const mostSuggestions = 3

// Near returns the few known words closest to word, or none if all are far.
// Letter case, and _ in place of -, count for nothing.
func Near(word string, known []string) []string {
	limit := min(len(word)/3+1, 3)
	var best []string
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(fold(word), fold(candidate))
		if distance < limit {
			limit, best = distance, nil
		}
		if distance == limit {
			best = append(best, candidate)
		}
	}
	slices.Sort(best)
	return best[:min(len(best), mostSuggestions)]
}

// Hint ends a message about an unknown word: with the nearest known words, or
// else with all of them.
func Hint(word string, known []string) string {
	if near := Near(word, known); len(near) > 0 {
		return "did you mean " + strings.Join(near, " or ") + "?"
	}
	return "use one of " + strings.Join(known, ", ")
}

func fold(word string) string {
	return strings.ReplaceAll(strings.ToLower(word), "_", "-")
}
