package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"nowlake/connector/cmdb"
	"nowlake/connector/cmdb/repolist"
	"nowlake/connector/config"
	"nowlake/connector/erase"
	"nowlake/connector/extract/probe"
	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
)

// Setup is what a run would be made of.
type Setup struct {
	Config  *config.Config
	Secrets *config.Secrets
	// Engine is nil if it could not be opened.
	Engine lake.Engine
	// MaskKey finds the key of masked columns, if any is needed.
	MaskKey func(context.Context) ([]byte, error)
}

// check is one preflight.
type check struct {
	*Report
	Setup
	mapping *cmdb.Mapping
	// lake is nil if nothing is known to be stored.
	lake  *lake.Lake
	saved lake.Saved
	rules *policy.Rules

	client     *servicenow.Client
	dictionary *schema.Dictionary
}

// Check looks at all that a run depends on, going on past each fault as far as it can. It changes nothing.
func (r *Report) Check(ctx context.Context, setup Setup) {
	c := &check{Report: r, Setup: setup}
	c.rules = policy.FromSettings(c.Config, nil)
	entries := c.checkSettings()
	var err error
	c.rules.Key, err = c.MaskKey(ctx)
	c.Block("mask key", err)
	c.checkDestination(ctx)
	c.checkLeftovers(ctx, entries)
	c.checkOutlets(ctx)
	if !c.signIn(ctx, entries) {
		c.Unchecked("tables", "the account can sign in")
		return
	}
	defer c.client.Close()
	c.checkDictionary(ctx)
	if err := c.checkDeleteLog(ctx); err != nil {
		c.add(Warning, "delete log", "%s", err)
	} else {
		c.add(OK, "delete log", "readable")
	}
	tables := c.expand(ctx, entries)
	c.Block("settings", pipeline.CheckLimits(ctx, c.client, c.rules, c.Config, tables, c.saved.States))
	found := c.inspectTables(ctx, tables)
	if i := slices.IndexFunc(found, func(f inspection) bool { return f.Stamped != nil }); i >= 0 {
		c.checkTime(ctx, *found[i].Stamped)
	}
	for i, table := range tables {
		c.reportTable(ctx, table, found[i])
	}
	c.checkModel(ctx, tables, found)
}

// checkSettings returns the entries whose filters can be sent.
func (c *check) checkSettings() (entries []config.Table) {
	if c.Config.CMDB {
		var err error
		c.mapping, err = cmdb.LoadMapping(c.Config.Mapping)
		if !c.Block("mapping", err) {
			c.Block("settings", erase.CheckModelKeeps(c.mapping, c.rules))
		}
		if list, err := repolist.Read(c.Config.Repositories); !c.Block("repository list", config.Invalid(err)) && c.Config.Repositories != "" {
			c.add(OK, "repository list", "%s has %d rows", c.Config.Repositories, len(list.Entries))
		}
	}
	if len(c.Config.Tables) == 0 && c.Ready {
		c.Block("settings", config.Invalid(errors.New("there is nothing to copy: list `tables`, or leave `cmdb` on")))
	}
	for _, entry := range c.Config.Tables {
		if _, err := probe.NewTarget(entry, c.rules); c.Block("settings", err) {
			entry.Query, entry.IncrementalQuery = "", ""
		}
		entries = append(entries, entry)
	}
	if !c.invalid {
		c.add(OK, "settings", "%s", cmp.Or(c.Config.File, "the defaults, as there is no "+config.DefaultFile))
	}
	return entries
}

// signIn tries the credentials once.
func (c *check) signIn(ctx context.Context, entries []config.Table) bool {
	client, err := servicenow.Connect(ctx, c.Config.ServiceNow, c.Secrets)
	if c.Block("sign-in", err) {
		return false
	}
	first := "sys_db_object"
	if len(entries) > 0 && !entries[0].IsPattern() {
		first = entries[0].Name
	}
	if c.Block("sign-in", client.SignIn(ctx, first)) {
		return false
	}
	c.add(OK, "sign-in", "%s, with auth %s", client.Host(), c.Config.ServiceNow.Auth)
	c.client, c.dictionary = client, schema.NewDictionary(client)
	return true
}

func (c *check) checkDictionary(ctx context.Context) {
	// An ACL may also leave the dictionary open but empty, so it is asked to describe itself.
	columns, err := c.dictionary.Columns(ctx, "sys_db_object")
	switch {
	case err != nil && !errors.Is(err, schema.ErrNoDictionary):
		c.Block("dictionary", err)
	case len(columns) == 0:
		c.add(Warning, "dictionary", "the account cannot read sys_db_object and sys_dictionary, so columns are stored as text; "+
			"give it the role personalize_read_dictionary, or read ACLs on those two and sys_glide_object")
	default:
		c.add(OK, "dictionary", "readable")
	}
}

// expand spells out the patterns, or leaves them out if it cannot.
func (c *check) expand(ctx context.Context, entries []config.Table) []config.Table {
	tables, unmatched, err := pipeline.Expand(ctx, c.dictionary, entries)
	if c.Block("tables", err) {
		tables = slices.DeleteFunc(entries, func(entry config.Table) bool { return entry.IsPattern() })
	}
	for _, pattern := range unmatched {
		c.add(Warning, "tables", "the pattern %s matches no table; `nowlake tables` lists them", pattern)
	}
	c.Block("settings", pipeline.CheckNames(tables, c.Config.CMDB))
	return tables
}

// inspectTables gives each table a connection of its own, so that no wait for one is timed.
func (c *check) inspectTables(ctx context.Context, tables []config.Table) []inspection {
	found := make([]inspection, len(tables))
	var group errgroup.Group
	group.SetLimit(c.client.Connections())
	for i, entry := range tables {
		group.Go(func() error {
			found[i] = c.inspect(ctx, entry)
			return nil
		})
	}
	_ = group.Wait() // each table's faults are in its inspection
	return found
}

func (c *check) state(table config.Table) *record.State {
	return cmp.Or(c.saved.States[table.As], &record.State{})
}

func (c *check) reportTable(ctx context.Context, table config.Table, found inspection) {
	subject, loaded := "table "+table.As, c.state(table).Loaded()
	for _, fault := range found.Faults {
		if errors.Is(fault, probe.ErrNotInstalled) && !loaded {
			return
		}
		if errors.Is(fault, probe.ErrUnreadable) && table.Optional && !loaded {
			c.add(Warning, subject, "it will be skipped: %s", fault)
		} else {
			c.Block(subject, fault)
		}
	}
	for _, note := range found.Notes {
		c.add(Warning, subject, "%s", note)
	}
	if c.lake != nil && c.saved.States[table.As] == nil {
		if elsewhere, err := c.lake.Table(table.As, "").MadeElsewhere(ctx); !c.Block(subject, err) && elsewhere {
			c.add(Warning, subject, "%s.%s was not made by a direct run, so only --mode lakeflow can use it", c.lake.Bronze, table.As)
		}
	}
	if found.Columns == nil && len(found.Faults) > 0 {
		return
	}
	size := TableSize{Table: table.As, Name: table.Name, Rows: found.Rows, Hidden: found.Hidden, Columns: len(found.Columns)}
	size.NextRun = string(found.Plan.Action) + ", as " + found.Plan.Reason
	if !loaded && len(found.Faults) == 0 {
		size.FirstLoad = &Estimate{found.Rows - found.Hidden, found.Bytes, found.Busy.Seconds() / float64(c.client.Connections())}
		c.FirstLoad = cmp.Or(c.FirstLoad, &Estimate{})
		c.FirstLoad.Rows += size.FirstLoad.Rows
		c.FirstLoad.Bytes += size.FirstLoad.Bytes
		c.FirstLoad.Seconds += size.FirstLoad.Seconds
	}
	c.Tables = append(c.Tables, size)
}

// checkModel holds the mapping against the columns that would be copied.
func (c *check) checkModel(ctx context.Context, tables []config.Table, found []inspection) {
	if c.mapping == nil {
		return
	}
	copied := map[string]cmdb.Table{}
	for i, table := range slices.Backward(tables) { // the model reads a table's first entry
		if found[i].Columns != nil {
			copied[table.Name] = cmdb.NewTable(table.As, found[i].Columns, found[i].Described)
		}
	}
	if required := c.mapping.Required(); !slices.ContainsFunc(tables, func(table config.Table) bool { return table.Name == required }) {
		c.Block("CMDB model", fmt.Errorf("it needs %s, which is not copied; add it to `tables`", required))
	} else if _, readable := copied[required]; !readable {
		c.Unchecked("CMDB model", required+" can be read")
		return
	}
	c.checkInactiveUsers(ctx, copied)
	lacks := c.mapping.Lacks(copied)
	for _, lack := range lacks {
		c.add(Warning, "CMDB model", "%s; give the account read on it, or name another in mapping.yml", lack)
	}
	if len(lacks) == 0 {
		c.add(OK, "CMDB model", "every mapped field is readable")
	}
}
