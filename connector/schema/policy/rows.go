package policy

import (
	"slices"
	"strings"

	"nowlake/connector/record"
)

// This file has the rules that depend on a row's own values.

const (
	properties  = "sys_properties"
	classColumn = "sys_class_name"
)

// logTable is a table whose rows repeat values of other records.
type logTable struct {
	// key names the record, table its class, and field the column whose value is repeated, if it is one.
	key, table, field string
	values            []string
}

var logTables = map[string]logTable{
	"sys_audit":         {"documentkey", "tablename", "fieldname", []string{"oldvalue", "newvalue"}},
	"sys_audit_delete":  {"documentkey", "tablename", "", []string{"payload", "display_value"}},
	"sys_journal_field": {"element_id", "name", "element", []string{"value"}},
	"sys_history_line":  {"set.id", "set.table", "field", []string{"old", "new", "old_value", "new_value"}},
	"sys_attachment":    {"table_sys_id", "", "", []string{"file_name"}},
}

// Shown holds, by column and in sorted order, the values that only erased records had.
// A stored version may have caller_id.email without caller_id; then only the value tells whose it is.
type Shown map[string][]string

// IsLog reports whether the table's rows repeat values of other records, as sys_audit's do.
func (p *Policy) IsLog() bool {
	_, isLog := logTables[p.settings.Name]
	return isLog
}

// guards lists the columns that the rules in this file read. They are asked for even if they are not stored.
func (p *Policy) guards() (guards []string) {
	if p.hasTypedValues() {
		guards = append(guards, "type", "name")
	}
	if log, isLog := logTables[p.settings.Name]; isLog {
		guards = append(guards, log.key, log.table, log.field)
	}
	if len(p.erasedIDs()) > 0 {
		for _, path := range p.settings.Columns {
			guards = append(guards, prefixes(path)...)
		}
	}
	return slices.DeleteFunc(guards, func(name string) bool { return name == "" })
}

// Untraceable lists the stored columns that may show an erased record, in rows that do not say which record they show.
// They are paths without their reference, and a log's values without its key.
func (p *Policy) Untraceable() (columns []string) {
	isStored := func(name string) bool { return p.columns[name].Served }
	log := logTables[p.settings.Name]
	for _, name := range p.names {
		if !p.columns[name].Valued {
			continue
		}
		references := prefixes(name)
		lacksReference := len(references) > 0 && !isStored(references[len(references)-1]) && p.mayHoldErased(p.TableAt(name, len(references)))
		if lacksReference || slices.Contains(log.values, name) && !isStored(log.key) {
			columns = append(columns, name)
		}
	}
	return columns
}

// prefixes lists the references that a path goes through: a and a.b for a.b.c.
func prefixes(path string) (found []string) {
	for i, letter := range path {
		if letter == '.' {
			found = append(found, path[:i])
		}
	}
	return found
}

// hasTypedValues reports whether each row says the type of its own value, as a property or a preference does.
func (p *Policy) hasTypedValues() bool {
	return p.settings.Name == properties || p.columns["type"].Name != "" && p.columns["value"].Name != "" && p.columns["name"].Name != ""
}

// erasedIDs holds the erasure of each erased record, by its key and by the mask of its key.
func (p *Policy) erasedIDs() map[string]*record.Erasure {
	ids := map[string]*record.Erasure{}
	for i := range p.rules.Erasures {
		for _, id := range p.rules.Erasures[i].Records {
			ids[id] = &p.rules.Erasures[i]
			if p.rules.Key != nil {
				ids[record.Mask(p.rules.Key, []byte(id))] = ids[id]
			}
		}
	}
	return ids
}

// ShowsOthers reports whether a row can repeat a value of another record, in a label, a path or a log.
func (p *Policy) ShowsOthers() bool {
	return p.IsLog() || p.settings.DisplayValues || slices.ContainsFunc(slices.Concat(p.names, p.settings.Columns), func(name string) bool {
		_, isLabel := p.labelled(name)
		return isLabel || strings.Contains(name, ".")
	})
}

// classErasures lists the erasures of a subclass's columns. Only some rows of this table are of that class.
func (p *Policy) classErasures() (erasures []record.Erasure) {
	for _, erasure := range p.rules.Erasures {
		if len(erasure.Columns) > 0 && erasure.Table != p.settings.Name && slices.Contains(erasure.Lineage, p.settings.Name) {
			erasures = append(erasures, erasure)
		}
	}
	return erasures
}

// hider returns the function that names what to leave out of a row, or nil if no row can need that.
// shown is nil for rows from the instance.
func (p *Policy) hider(shown Shown) func(row map[string]string) []string {
	var rules []func(row map[string]string) []string
	ids := p.erasedIDs()
	if len(ids) > 0 && (shown != nil || p.ShowsOthers()) {
		rules = append(rules, func(row map[string]string) []string { return p.showingErased(row, ids, shown) })
	}
	if log, isLog := logTables[p.settings.Name]; isLog {
		rules = append(rules, func(row map[string]string) []string { return p.loggedSecrets(row, log, ids) })
	}
	if p.hasTypedValues() {
		rules = append(rules, typedSecret)
	}
	for _, erasure := range p.classErasures() {
		rules = append(rules, func(row map[string]string) []string {
			// A row that does not say its class may be of that one.
			if class, said := row[classColumn]; said && !p.rules.isErasedClass(class, erasure) {
				return nil
			}
			return p.coveredIn(row, erasure.Columns)
		})
	}
	if len(rules) == 0 {
		return nil
	}
	return func(row map[string]string) (hidden []string) {
		for _, rule := range rules {
			hidden = append(hidden, rule(row)...)
		}
		return hidden
	}
}

// coveredIn lists some columns, with their labels and the row's paths through them.
func (p *Policy) coveredIn(row map[string]string, columns []string) (fields []string) {
	for name := range row {
		if p.Covers(columns, name) {
			fields = append(fields, p.withLabel(name)...)
		}
	}
	return fields
}

func (p *Policy) withLabel(name string) []string {
	if p.columns[name+record.LabelSuffix].Type != "" {
		return []string{name}
	}
	return []string{name, name + record.LabelSuffix}
}

// showingErased lists the labels and paths of the references that lead to an erased record. The reference itself stays.
func (p *Policy) showingErased(row map[string]string, ids map[string]*record.Erasure, shown Shown) (fields []string) {
	for name, value := range row {
		if p.refersTo(name, value, ids) {
			fields = append(fields, slices.DeleteFunc(p.coveredIn(row, []string{name}), func(field string) bool { return field == name })...)
		}
		last := strings.LastIndex(name, ".")
		if last < 0 || len(shown) == 0 {
			continue
		}
		_, hasReference := row[name[:last]]
		_, isErasedValue := slices.BinarySearch(shown[name[last+1:]], value)
		if !hasReference && isErasedValue && p.mayHoldErased(p.TableAt(name, strings.Count(name, "."))) {
			// The other paths through the same reference show the same record.
			fields = append(fields, p.coveredIn(row, []string{name[:last]})...)
		}
	}
	return fields
}

// mayHoldErased reports whether a reference to a table can lead to an erased record. An unknown table is "".
func (p *Policy) mayHoldErased(table string) bool {
	return table == "" || slices.ContainsFunc(p.rules.Erasures, func(e record.Erasure) bool {
		return len(e.Records) > 0 && (len(e.Lineage) == 0 || slices.Contains(e.Lineage, table) || p.rules.isA(table, e.Table))
	})
}

// refersTo reports whether a value is the key of an erased record, or a list with one.
func (p *Policy) refersTo(name, value string, ids map[string]*record.Erasure) bool {
	column := p.columns[name]
	if name == record.KeyColumn || len(value) > 32 && column.Type != "" && column.Type != "glide_list" && len(value) != record.MaskLength {
		return false
	}
	for id := range strings.SplitSeq(strings.ToLower(value), ",") {
		// A short key, such as "global", means that record only in a reference to its table.
		if erasure := ids[id]; erasure != nil && (len(id) >= 32 || column.Reference != "" &&
			len(erasure.RecordsIn(column.Reference, append([]string{column.Reference}, p.rules.lineages[column.Reference]...))) == len(erasure.Records)) {
			return true
		}
	}
	return false
}

// loggedSecrets lists a log row's values if they are an erased record's, or those of a column that is not stored as it is.
func (p *Policy) loggedSecrets(row map[string]string, log logTable, ids map[string]*record.Erasure) []string {
	table, field := row[log.table], row[log.field]
	limited := p.rules.Listed(table, field) != Keep || secretName.MatchString(field)
	if log.field == "" && table != "" { // the row holds a whole record
		limited = p.rules.Limited(table) || len(p.rules.erasedColumns(table)) > 0
	}
	if limited || ids[strings.ToLower(row[log.key])] != nil {
		return p.coveredIn(row, log.values)
	}
	return nil
}

func typedSecret(row map[string]string) []string {
	if kind, said := row["type"]; IsSecret(kind) || !said && secretName.MatchString(row["name"]) {
		return []string{"value", "value" + record.LabelSuffix}
	}
	return nil
}
