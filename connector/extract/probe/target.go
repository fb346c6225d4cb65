// Package probe looks at a table before any row is stored: its count, the instance's clock, its columns,
// and whether the settings fit them. A run plans from that; `check`, `query` and `tables` stop there.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
)

// Errors that a probe wraps.
var (
	// ErrUnreadable means that the table does not exist or is closed to the account.
	ErrUnreadable = errors.New("cannot be read")
	// ErrNotInstalled means that the instance does not have a table that only the CMDB model would read.
	ErrNotInstalled = errors.New("its plugin is not installed")
)

// Target is a table of the settings, ready to be read.
type Target struct {
	Settings config.Table
	Rules    *policy.Rules
	// Query and Incremental are the user's two filters.
	Query, Incremental servicenow.Query
	// The page sizes that the instance has been found to serve.
	rowPages, keyPages *servicenow.Sizer
}

// NewTarget checks a table's filters.
func NewTarget(settings config.Table, rules *policy.Rules) (Target, error) {
	query, errQuery := servicenow.ParseQuery(settings.Query)
	incremental, errIncremental := servicenow.ParseQuery(settings.IncrementalQuery)
	if err := errors.Join(errQuery, errIncremental); err != nil {
		return Target{Settings: settings, Rules: rules}, config.Invalid(fmt.Errorf("table %s: the filter is refused: %w", settings.As, err))
	}
	return Target{
		Settings: settings, Rules: rules, Query: query, Incremental: incremental,
		rowPages: servicenow.NewSizer(settings.PageSize), keyPages: servicenow.NewSizer(servicenow.NarrowPage),
	}, nil
}

// Look probes a table that has no copy. Only secrets are left out. After an error, the probe has what was found until then.
func Look(ctx context.Context, client *servicenow.Client, dictionary *schema.Dictionary, settings config.Table) (*Probe, error) {
	target, err := NewTarget(settings, policy.NewRules(nil, settings))
	p := target.New(client, dictionary, &record.State{})
	if err != nil {
		return p, err
	}
	return p, p.RunProbe(ctx)
}

// Describe is Look for a table's columns and count, whatever the settings say of it.
func Describe(ctx context.Context, client *servicenow.Client, dictionary *schema.Dictionary, table string) (*Probe, error) {
	return Look(ctx, client, dictionary, config.Table{Name: table, As: table, PageSize: 1})
}

// Columns lists all the table's columns, stored or not, by name.
func (p *Probe) Columns() []record.Column {
	return slices.SortedFunc(slices.Values(p.State.Schema.Columns), func(a, b record.Column) int { return strings.Compare(a.Name, b.Name) })
}

// WholeRows reads the rows that belong in the copy, as they will be stored.
func (p *Probe) WholeRows() servicenow.Read {
	rules := p.Policy()
	return servicenow.Read{
		Table: p.Settings.Name, Query: p.Filter, Columns: rules.Fields(), Labels: p.Settings.DisplayValues, Shape: rules.Served(), Bulk: true, Sizer: p.Target.rowPages,
	}
}

// Versions reads only what tells one version of a row from another.
func (p *Probe) Versions(query servicenow.Query, more ...string) servicenow.Read {
	marker, read := p.State.Schema.Marker, servicenow.Keys(p.Settings.Name, query)
	read.Columns = append(append(read.Columns, record.ModCountColumn), more...)
	if marker != "" {
		read.Columns = append(read.Columns, marker)
	}
	read.Sizer, read.Shape.Marker = p.Target.keyPages, marker
	return read
}

// Split cuts a read of whole rows into scans that fill the connections.
func (p *Probe) Split(ctx context.Context, query servicenow.Query, spans []record.Span) ([]servicenow.Scan, error) {
	size := servicenow.Size{Rows: -1, Columns: len(p.Sample.Columns), PageRows: p.Settings.PageSize}
	if query.String() == p.Filter.String() {
		size.Rows = p.Sample.Count
	}
	return p.Client.Split(ctx, p.WholeRows().Where(query), spans, size)
}
