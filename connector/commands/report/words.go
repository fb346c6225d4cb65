package report

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxWords bounds the work for one name, however long it is.
const maxWords = 12

var (
	camelHump = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	// genericWords say what kind of code a repository holds, not whose it is.
	genericWords = setOf(`and android api app application apps backend chart charts ci cli client common config core demo deploy
		dev doc docs for frontend helm infra ios job jobs legacy lib library main mobile new of old poc prod repo scripts sdk server
		service services shared svc system terraform test tests the tool tools ui utils v1 v2 v3 web worker`)
)

func setOf(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		set[word] = true
	}
	return set
}

// splitWords gives the different words of a name, in lower case: "PayHub-API" is pay, hub and api.
func splitWords(name string) (words []string) {
	name = strings.ToLower(camelHump.ReplaceAllString(name, "$1 $2"))
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }) {
		if len(words) < maxWords && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// lastPart leaves out the organisation, which many applications share.
func lastPart(repository string) string { return repository[strings.LastIndex(repository, "/")+1:] }

func isGeneric(word string) bool { return genericWords[word] }

// isDistinctive reports whether a word alone may point to an application. A bare number may not: 27001 is also a standard.
func isDistinctive(word string) bool {
	return len(word) > 1 && !isGeneric(word) && strings.ContainsFunc(word, unicode.IsLetter)
}

// runTogether spells a name without its blanks and generic words, so that "payhub-api" meets "Pay Hub".
func runTogether(words []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(words), isGeneric), "")
}

// searchTerms are what a name is found by. Pairs of words still tell names apart where each word is common.
func searchTerms(words []string) (terms []string) {
	for i, word := range words {
		if isDistinctive(word) {
			terms = append(terms, word)
		}
		if i > 0 && (isDistinctive(word) || isDistinctive(words[i-1])) {
			terms = append(terms, words[i-1]+word)
		}
	}
	if len(terms) > 0 {
		terms = append(terms, "="+runTogether(words)) // a whole name is rare even if it begins many others
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}
