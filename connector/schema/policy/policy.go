package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/record"
)

// secretName recognises a password by its name, where the dictionary gives no type.
var secretName = regexp.MustCompile(`(^|[_.])(password2?|passwd|pwd|passphrase|secret|private_key|api_key)$`)

// IsSecret reports whether a dictionary type is a password or encrypted. Such a value is never stored.
func IsSecret(kind string) bool {
	return strings.HasPrefix(kind, "password") || kind == "glide_encrypted"
}

// Policy is the rules as they apply to one table. It does not change, so pages can be read with it in parallel.
type Policy struct {
	rules    *Rules
	settings config.Table
	lineage  []string
	marker   string
	// columns holds the schema by name, and names lists it in order.
	columns map[string]record.Column
	names   []string
	// described is set if the dictionary gave the columns' types.
	described bool
}

// For returns the policy of a table. Of settings it takes the name, the marker and the choice of columns and labels.
func (r *Rules) For(settings config.Table, schema record.Schema) *Policy {
	p := &Policy{rules: r.knowing(settings.Name, schema.Lineage), settings: settings, lineage: schema.Lineage, marker: schema.Marker, columns: make(map[string]record.Column, len(schema.Columns))}
	for _, column := range schema.Columns {
		p.columns[column.Name], p.names = column, append(p.names, column.Name)
		p.described = p.described || column.Type != ""
	}
	slices.Sort(p.names)
	return p
}

// Of is the treatment of a field by the masks, exclusions, erasures and secret types. It covers a
// column's label and every path through it, in this table and in the tables that the path leads to.
func (p *Policy) Of(name string) Treatment {
	if record.Bookkeeping(name) || name == p.settings.Marker {
		return Keep
	}
	if base, isSpelling := strings.CutSuffix(name, record.ServedSuffix); isSpelling {
		return dropUnless(p.Of(base) == Keep)
	}
	own := p.rules.Listed(p.settings.Name, name)
	if base, isLabel := p.labelled(name); isLabel {
		// A masked column has no label: the label would give it away, and its hash would join with nothing.
		own = max(own, dropUnless(p.Of(base) == Keep))
		if target := p.columns[base].Reference; target != "" {
			own = max(own, p.rules.shown(target))
		}
		return own
	}
	column := p.columns[name]
	if IsSecret(column.Type) || column.Type == "" && secretName.MatchString(name) {
		return Drop
	}
	hops := strings.Split(name, ".")
	for i := 1; i < len(hops); i++ {
		own = max(own, p.rules.Listed(p.settings.Name, strings.Join(hops[:i], ".")))
		switch table := p.TableAt(name, i); {
		case record.Bookkeeping(hops[i]):
		case table != "":
			own = max(own, p.rules.Listed(table, hops[i]))
		case len(p.columns) > 0 && !p.described:
			// The dictionary cannot be read, so the path may lead to any table.
			own = max(own, p.rules.listedAnywhere(hops[i]))
		}
	}
	return own
}

func dropUnless(kept bool) Treatment {
	if kept {
		return Keep
	}
	return Drop
}

// TableAt is the table that a path is in after some hops, or "" if the dictionary has not said.
func (p *Policy) TableAt(path string, hops int) string {
	if via := p.columns[path].Via; hops <= len(via) {
		return via[hops-1]
	}
	return p.columns[strings.Join(strings.Split(path, ".")[:hops], ".")].Reference
}

// labelled returns x for the label x_display. A real column whose name ends in _display is not a label.
func (p *Policy) labelled(name string) (base string, isLabel bool) {
	base, isLabel = strings.CutSuffix(name, record.LabelSuffix)
	column := p.columns[name]
	return base, isLabel && column.Type == "" && (p.described || p.settings.DisplayValues || !column.Served)
}

// Rule says how a served column is stored. It adds the settings' choice of columns and labels to Of.
func (p *Policy) Rule(name string) record.Rule {
	if record.Bookkeeping(name) || name == p.settings.Marker {
		return record.Rule{}
	}
	s, column := p.settings, p.columns[name]
	treatment := p.Of(name)
	if !s.DisplayValues && !p.described && column.Name == "" && strings.HasSuffix(name, record.LabelSuffix) {
		treatment = p.rules.Listed(s.Name, name) // no label was asked for, so it is a column of its own
	}
	listed := len(s.Columns) == 0 || slices.Contains(s.Columns, name) ||
		s.DisplayValues && slices.Contains(s.Columns, strings.TrimSuffix(name, record.LabelSuffix))
	labelled := s.DisplayValues && p.columns[name+record.LabelSuffix].Type == "" && treatment == Keep
	return record.Rule{
		Drop: treatment == Drop || !listed, Mask: treatment == Mask,
		Label: labelled && column.HasLabel(), LabelIfOther: labelled && column.Type == "",
	}
}

// Served is how rows from the instance are stored.
func (p *Policy) Served() record.Shape {
	return record.Shape{Marker: p.marker, MaskKey: p.rules.Key, Rule: p.Rule, Hide: p.hider(nil)}
}

// Stored is how a version that is already in Bronze is rewritten. A value that looks like a mask is not masked again,
// unless plain lists its column as known to be plain text. Without a key, nothing is masked.
func (p *Policy) Stored(plain []string, shown Shown) record.Shape {
	return record.Shape{MaskKey: p.rules.Key, Hide: p.hider(shown), Rule: func(name string) record.Rule {
		treatment := p.Of(name)
		return record.Rule{Drop: treatment == Drop, Mask: treatment == Mask && p.rules.Key != nil, KeepMasks: !slices.Contains(plain, name)}
	}}
}

// Fields lists the columns to ask the instance for; none means all. It adds those that decide what else of a row is stored.
func (p *Policy) Fields() []string {
	if len(p.settings.Columns) == 0 {
		return nil
	}
	fields := slices.Concat(p.settings.Columns, []string{record.KeyColumn, record.CreatedColumn, record.UpdatedColumn, record.ModCountColumn})
	if marker := p.settings.Marker; marker != "" && marker != "none" {
		fields = append(fields, marker)
	}
	for _, guard := range p.guards() {
		if !slices.Contains(fields, guard) {
			fields = append(fields, guard)
		}
	}
	return fields
}

// Columns lists what the typed table holds: the columns that were served, or for a table with no row yet, those that will be.
func (p *Policy) Columns() (columns []record.Column) {
	anyServed := slices.ContainsFunc(p.names, func(name string) bool { return p.columns[name].Served })
	for _, name := range p.names {
		column, rule := p.columns[name], p.Rule(name)
		if rule.Mask {
			column.Type = "string"
		}
		if !rule.Drop && (column.Served || !anyServed) {
			columns = append(columns, column)
		}
	}
	return columns
}

// Fingerprint changes when the settings would store the same row otherwise, and the table must be read again.
// An erasure does not change it, as that rewrites what is stored.
func (p *Policy) Fingerprint() string {
	mask, exclude := p.rules.lists(p.settings.Name)
	settingsAlone := *p
	settingsAlone.rules = p.rules.WithLimits(p.rules.Limits)
	settingsAlone.rules.Erasures = nil
	// Labels and paths also follow the limits of the tables that they lead to.
	for _, name := range p.shownFields() {
		base, isLabel := p.labelled(name)
		switch treatment := settingsAlone.Of(name); {
		case isLabel && settingsAlone.Of(base) != Keep, IsSecret(p.columns[name].Type), secretName.MatchString(name):
		case treatment == Mask:
			mask = append(mask, name)
		case treatment == Drop:
			exclude = append(exclude, name)
		}
	}
	if p.settings.Name == properties {
		exclude = append(exclude, "passwords")
	}
	return p.fingerprint(sortedSet(mask), sortedSet(exclude))
}

// FingerprintOfFormat1 is what format 1 stored for the same settings. It took an entry's own lists alone.
func (p *Policy) FingerprintOfFormat1() string {
	return p.fingerprint(p.settings.Mask, p.settings.Exclude)
}

func (p *Policy) fingerprint(mask, exclude []string) string {
	var key []byte
	if len(mask) > 0 {
		key = p.rules.Key
	}
	return record.Mask(key, fmt.Appendf(nil, "%q %q %q %t %q", p.settings.Columns, exclude, mask, p.settings.DisplayValues, p.marker))[:16]
}

// shownFields lists the paths and labels that the settings ask for, which show values of other tables.
func (p *Policy) shownFields() (fields []string) {
	for _, name := range p.settings.Columns {
		if strings.Contains(name, ".") {
			fields = append(fields, name)
		}
	}
	for _, name := range p.names {
		asked := len(p.settings.Columns) == 0 || slices.Contains(p.settings.Columns, name)
		if p.settings.DisplayValues && asked && p.columns[name].Reference != "" {
			fields = append(fields, name+record.LabelSuffix)
		}
	}
	return fields
}

// Covers reports whether a field is one of columns, or would give one away: its label, or a path through it.
func (p *Policy) Covers(columns []string, field string) bool {
	field = strings.TrimSuffix(field, record.ServedSuffix)
	base, isLabel := p.labelled(field)
	return slices.ContainsFunc(columns, func(column string) bool {
		return field == column || isLabel && base == column || strings.HasPrefix(field, column+".")
	})
}

// ErasedRecords lists the keys that this table must not store, in lower case and in order.
func (p *Policy) ErasedRecords() (ids []string) {
	for _, erasure := range p.rules.Erasures {
		ids = append(ids, erasure.RecordsIn(p.settings.Name, p.lineage)...)
	}
	return sortedSet(ids)
}

// ErasedColumns lists the columns that were erased from this table, in order.
func (p *Policy) ErasedColumns() []string { return sortedSet(p.rules.erasedColumns(p.settings.Name)) }
