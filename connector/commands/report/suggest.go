package report

import (
	"cmp"
	"math"
	"slices"
)

// Application is a candidate for suggestions.
type Application struct {
	ID, Name, Number, Team, Contact string
	// A retired application is never suggested. It still competes, so that its repositories do not go to the next best.
	Retired bool
}

// Suggestion is a guess from names alone. It is stored nowhere, and counts for nothing in coverage.
type Suggestion struct {
	Application
	// Like is the application's repository that has a similar name, or empty if its own name or number is similar.
	Like string
}

const (
	// A suggestion needs this similarity, out of 1, and this lead over any other application.
	minSimilarity, minLead = 0.6, 0.1
	// A term finds at most this many applications, and this many names of each. That bounds the work for a repository.
	maxApplications, maxNames = 20, 3
	// genericWeight lets a generic word break a tie and little more. Other words weigh at least 1.
	genericWeight = 0.25
)

// knownName is an application's name or number, or the name of one of its repositories.
type knownName struct {
	application *Application
	repository  string
	words       []string
	together    string
	weight      float64
}

// posting is where a term occurs.
type posting struct {
	applications int
	names        []*knownName
	// last is the application that was added last, and ofLast counts its names.
	last   *Application
	ofLast int
}

// nameIndex finds the application whose names are most like a repository's.
type nameIndex struct {
	applications int
	postings     map[string]*posting
}

func newNameIndex(applications []Application, links []Link) *nameIndex {
	claims, repositories := map[string]int{}, map[string][]string{}
	for _, link := range links {
		claims[link.Repository]++
	}
	for _, link := range links {
		if claims[link.Repository] == 1 { // one that several claim points to none of them
			repositories[link.ApplicationID] = append(repositories[link.ApplicationID], link.Repository)
		}
	}
	index := &nameIndex{applications: len(applications), postings: map[string]*posting{}}
	var all []*knownName
	for i := range applications {
		application := &applications[i]
		names := []*knownName{{words: splitWords(application.Name)}, {words: splitWords(application.Number)}}
		for _, repository := range repositories[application.ID] {
			names = append(names, &knownName{repository: repository, words: splitWords(lastPart(repository))})
		}
		// Of the names that share a term, the shortest are the likeliest to be similar.
		slices.SortStableFunc(names[2:], func(a, b *knownName) int { return cmp.Compare(len(a.words), len(b.words)) })
		for _, name := range names {
			name.application, name.together = application, runTogether(name.words)
			index.add(name)
		}
		all = append(all, names...)
	}
	for _, name := range all {
		for _, word := range name.words {
			name.weight += index.weight(word)
		}
	}
	return index
}

// add needs each application's names one after another.
func (x *nameIndex) add(name *knownName) {
	for _, term := range searchTerms(name.words) {
		p := x.postings[term]
		if p == nil {
			p = &posting{}
			x.postings[term] = p
		}
		if p.last != name.application {
			p.applications++
			p.last, p.ofLast = name.application, 0
		}
		p.ofLast++
		if p.applications > maxApplications {
			p.names = nil
		} else if p.ofLast <= maxNames {
			p.names = append(p.names, name)
		}
	}
}

// weight is higher the fewer applications use a word.
func (x *nameIndex) weight(word string) float64 {
	if isGeneric(word) {
		return genericWeight
	}
	users := 1
	if p := x.postings[word]; p != nil {
		users = p.applications
	}
	return 1 + math.Log(float64(max(x.applications, 1))/float64(users))
}

// suggest returns nil unless one application is both likely and clearly likelier than the rest.
func (x *nameIndex) suggest(repository string) *Suggestion {
	words := splitWords(lastPart(repository))
	together, weights := runTogether(words), make([]float64, len(words))
	for i, word := range words {
		weights[i] = x.weight(word)
	}
	var best *knownName
	var bestScore, rivalScore float64
	for _, term := range searchTerms(words) {
		p := x.postings[term]
		if p == nil {
			continue
		}
		for _, name := range p.names {
			score := name.similarity(words, weights)
			if name.together == together {
				score = max(score, 1-minLead)
			}
			if best != nil && best.application != name.application {
				rivalScore = max(rivalScore, min(score, bestScore))
			}
			if score > bestScore {
				best, bestScore = name, score
			}
		}
	}
	if bestScore < minSimilarity || bestScore-rivalScore < minLead || best.application.Retired {
		return nil
	}
	return &Suggestion{Application: *best.application, Like: best.repository}
}

// similarity is the share of both names' weight that lies in the words that they have in common.
func (n *knownName) similarity(words []string, weights []float64) float64 {
	shared, total := 0.0, n.weight
	for i, word := range words {
		total += weights[i]
		if slices.Contains(n.words, word) {
			shared += 2 * weights[i]
		}
	}
	return shared / total
}
