package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"nowlake/connector/record"
)

// mostPatternIDs keeps a pattern within what both engines compile. With more keys, every version is read.
const mostPatternIDs = 200

// Restriction is one thing that must hold in every stored version of a table.
type Restriction struct {
	// Name stays the same for as long as the restriction does.
	Name string
	// Column is the field that is masked or left out, if it is one.
	Column    string
	Treatment Treatment
	// Erasure is set if it is about erased records.
	Erasure *record.Erasure
	// Suspects finds the payloads that may violate it. It may find more, never fewer.
	Suspects []record.Search
}

// Restrictions lists all that the policy keeps out of a table.
func (p *Policy) Restrictions() (all []Restriction) {
	mask, exclude := p.rules.lists(p.settings.Name)
	for _, name := range sortedSet(slices.Concat(mask, exclude, p.ErasedColumns(), p.names)) {
		if restriction, restricted := p.onColumn(name); restricted {
			all = append(all, restriction)
		}
	}
	for _, treatment := range []Treatment{Mask, Drop} {
		if restriction, restricted := p.onReferences(treatment); restricted {
			all = append(all, restriction)
		}
	}
	for i, erasure := range p.rules.Erasures {
		if len(erasure.Records) > 0 {
			all = append(all, Restriction{Name: NameOf(erasure), Erasure: &p.rules.Erasures[i], Suspects: p.mentioning(erasure.Records)})
		}
	}
	for _, erasure := range p.classErasures() {
		for _, column := range erasure.Columns {
			all = append(all, Restriction{Name: "drop " + erasure.Table + "." + column, Column: column, Treatment: Drop, Suspects: []record.Search{{Has: valued(column, anySuffix)}}})
		}
	}
	if p.IsLog() {
		all = append(all, Restriction{Name: "logged " + digest(p.rules.Limits, p.rules.Erasures), Suspects: everyPayload})
	}
	if p.hasTypedValues() {
		all = append(all, Restriction{Name: "typed secrets", Suspects: []record.Search{{Has: "password|passwd|pwd|passphrase|secret|_key|encrypted"}}})
	}
	return all
}

// onReferences covers the labels and paths that old versions hold and the schema no longer lists.
func (p *Policy) onReferences(treatment Treatment) (_ Restriction, restricted bool) {
	var endings, targets []string
	for _, name := range p.names {
		target := p.columns[name].Reference
		if target == "" {
			continue
		}
		mask, exclude := p.rules.lists(target)
		for _, column := range slices.Concat(mask, exclude, p.rules.erasedColumns(target)) {
			if p.rules.Listed(target, column) == treatment {
				endings, targets = append(endings, "[.]"+regexp.QuoteMeta(column)+anySuffix), append(targets, target+"."+column)
			}
		}
		if p.rules.shown(target) == treatment {
			endings = append(endings, `"`+regexp.QuoteMeta(name)+record.LabelSuffix)
		}
	}
	pattern := "(" + strings.Join(sortedSet(endings), "|") + `)"\s*:\s*"[^"]`
	return Restriction{Name: "shown " + digest(treatment, sortedSet(targets), pattern), Treatment: treatment, Suspects: []record.Search{{Has: pattern}}}, len(endings) > 0
}

func (p *Policy) onColumn(name string) (_ Restriction, restricted bool) {
	switch treatment := p.Of(name); treatment {
	case Drop:
		return Restriction{Name: "drop " + name, Column: name, Treatment: treatment, Suspects: []record.Search{{Has: valued(name, anySuffix)}}}, true
	case Mask:
		return Restriction{Name: "mask " + name, Column: name, Treatment: treatment, Suspects: []record.Search{
			{Has: valued(name, ""), HasNot: key(name, "") + fmt.Sprintf(`"[0-9a-f]{%d}"`, record.MaskLength)},
			{Has: valued(name, suffix)},
		}}, true
	}
	return Restriction{}, false
}

// Valued finds the payloads in which a column has any value.
func Valued(column string) record.Search { return record.Search{Has: valued(column, "")} }

// Holding finds the payloads in which a column has a key, alone or in a list.
func Holding(column, id string) record.Search {
	return record.Search{Has: "(?i)" + key(column, "") + `"[^"]*` + regexp.QuoteMeta(id)}
}

// NameOf is the name of the restriction that an erasure's records are.
func NameOf(erasure record.Erasure) string { return "erase " + digest(erasure.Table, erasure.Records) }

func digest(values ...any) string { return fmt.Sprintf("%016x", xxh3.Hash(fmt.Append(nil, values...))) }

// What follows a column's name in the key of its label, its spelling or a path through it.
const (
	suffix    = `(_display|:served|[.][^"]*)`
	anySuffix = suffix + "?"
)

var everyPayload = []record.Search{{Has: "."}}

func key(column, suffix string) string { return `"` + regexp.QuoteMeta(column) + suffix + `"\s*:\s*` }

func valued(column, suffix string) string { return key(column, suffix) + `("[^"]|[^"n\s])` }

// plainKey matches a key that JSON never writes with escapes.
var plainKey = regexp.MustCompile(`^[\w.-]+$`)

// mentioning finds the payloads that may show some records, by their keys.
func (p *Policy) mentioning(ids []string) []record.Search {
	if len(ids) > mostPatternIDs || slices.ContainsFunc(ids, func(id string) bool { return !plainKey.MatchString(id) }) {
		return everyPayload
	}
	var patterns []string
	for _, id := range ids {
		patterns = append(patterns, regexp.QuoteMeta(id))
		if p.rules.Key != nil {
			patterns = append(patterns, record.Mask(p.rules.Key, []byte(id)))
		}
	}
	return []record.Search{{Has: "(?i)" + strings.Join(patterns, "|")}}
}
