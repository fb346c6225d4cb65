// Package diagram draws tables with their inheritance and references, as Mermaid text or as an SVG picture.
package diagram

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"nowlake/connector/commands/discover"
	"nowlake/connector/config"
	"nowlake/connector/support/suggest"
)

// MaxTables is far more than one picture can show well, and bounds the time of its layout.
const MaxTables = 500

// Diagram is the tables to draw, by name.
type Diagram struct {
	Tables []Table `json:"tables"`
}

// Table is one box.
type Table struct {
	Name   string `json:"name"`
	Label  string `json:"label"`
	Parent string `json:"parent,omitempty"`
	// Chosen is false for a table that is drawn only because another extends it or refers to it.
	Chosen bool `json:"chosen"`
	// References are those that it defines itself, whether or not their tables are drawn.
	References []Reference `json:"references"`
}

// Reference is a column that points to a table.
type Reference struct {
	Column string `json:"column"`
	Table  string `json:"table"`
}

// Choice says which tables to draw, besides their ancestors.
type Choice struct {
	// Patterns must each match a table, unless Lenient.
	Patterns []string
	Lenient  bool
	// Related adds the tables that they refer to.
	Related bool
}

// Read asks the dictionary, in a few requests however many the tables are.
func Read(ctx context.Context, instance *discover.Instance, choice Choice) (*Diagram, error) {
	all, err := instance.All(ctx)
	if err != nil {
		return nil, err
	}
	known := map[string]discover.Table{}
	for _, table := range all {
		if config.IsTableName(table.Name) {
			known[table.Name] = table
		}
	}
	drawn := map[string]*Table{}
	draw := func(name string) {
		for ; known[name].Name != "" && drawn[name] == nil; name = known[name].Parent {
			drawn[name] = &Table{Name: name, Label: known[name].Label, Parent: known[name].Parent}
		}
	}
	for _, pattern := range choice.Patterns {
		found := discover.Match(all, pattern)
		if len(found) == 0 && !choice.Lenient {
			return nil, fmt.Errorf("no table matches %q%s", pattern, suggest.Nearest(pattern, discover.Names(all)))
		}
		for _, table := range found {
			if draw(table.Name); drawn[table.Name] != nil {
				drawn[table.Name].Chosen = true
			}
		}
	}
	if err := checkSize(len(drawn)); err != nil {
		return nil, err
	}
	references, err := instance.References(ctx, slices.Sorted(maps.Keys(drawn)))
	for name, columns := range references {
		for _, column := range columns {
			if drawn[name].References = append(drawn[name].References, Reference{column.Name, column.Reference}); choice.Related {
				draw(column.Reference)
			}
		}
	}
	d := &Diagram{}
	for _, name := range slices.Sorted(maps.Keys(drawn)) {
		d.Tables = append(d.Tables, *drawn[name])
	}
	return d, errors.Join(err, checkSize(len(drawn)))
}

func checkSize(tables int) error {
	switch {
	case tables == 0:
		return errors.New("there is no table to draw; name some: nowlake diagram incident sys_user")
	case tables > MaxTables:
		return fmt.Errorf("that is %d tables, and a diagram has at most %d; choose fewer", tables, MaxTables)
	}
	return nil
}

// arrow joins two of the diagram's tables, given by their places. With no columns it is inheritance.
type arrow struct {
	from, to int
	columns  []string
}

// arrows has one arrow for all the references from one table to another.
func (d *Diagram) arrows() (arrows []arrow) {
	places := map[string]int{}
	for i, table := range d.Tables {
		places[table.Name] = i
	}
	for from, table := range d.Tables {
		if to, drawn := places[table.Parent]; drawn {
			arrows = append(arrows, arrow{from: from, to: to})
		}
		columns := map[int][]string{}
		for _, reference := range table.References {
			if to, drawn := places[reference.Table]; drawn {
				columns[to] = append(columns[to], reference.Column)
			}
		}
		for _, to := range slices.Sorted(maps.Keys(columns)) {
			arrows = append(arrows, arrow{from, to, columns[to]})
		}
	}
	return arrows
}
