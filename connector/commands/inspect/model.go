package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// RequireLake fails if the destination is a file that is not there, which any statement would create.
func RequireLake(settings *config.Config) error {
	if neverWritten(settings) {
		return fmt.Errorf("%s does not exist; `nowlake run` makes it, or name another file with --db", settings.DB)
	}
	return nil
}

// OpenModel opens a lake for reading its CMDB tables, without the lock. It creates no file.
func OpenModel(ctx context.Context, settings *config.Config, engine lake.Engine) (*lake.Lake, error) {
	if err := RequireLake(settings); err != nil {
		return nil, err
	}
	l, err := lake.Open(ctx, engine, settings.Source)
	switch {
	case err != nil:
		return nil, err
	case l.Has(l.Silver, cmdb.Coverage):
		return l, nil
	case !settings.CMDB:
		return nil, config.Invalid(errors.New("the settings have `cmdb: false`, so no repository has an owner; remove that, and `nowlake run`"))
	}
	return nil, fmt.Errorf("%s does not have the CMDB tables of this release yet; `nowlake run` builds them", l.Silver)
}

// sampledOwners is how many applications' owners are looked up. So many keys fit in one URL.
const sampledOwners = 150

// checkInactiveUsers warns if the account sees no inactive user, although applications have owners that it cannot find.
// It only adds a reason, so a request that fails is left to the checks of the tables.
func (c *check) checkInactiveUsers(ctx context.Context, copied map[string]cmdb.Table) {
	users, fields := c.mapping.Owners()
	client := c.client
	if len(fields) == 0 || !slices.Contains(copied[users].Columns, "active") {
		return
	}
	if inactive, err := client.Page(ctx, keysOf(users, servicenow.Query{}.And("active=false")), servicenow.Window{Limit: 1}); err != nil || len(inactive.Rows) > 0 {
		return
	}
	page, _ := client.Page(ctx, servicenow.Read{Table: c.mapping.Required(), Columns: append([]string{record.KeyColumn}, fields...)}, servicenow.Window{Limit: sampledOwners})
	var owners []string
	for _, row := range page.Rows {
		values, _ := record.Values(row.Payload)
		for _, field := range fields {
			if id := values[field]; len(id) == 32 && servicenow.Listable(id) && !slices.Contains(owners, id) {
				owners = append(owners, id)
			}
		}
	}
	missing := 0
	for _, lookup := range (servicenow.Query{}).Lookups(record.KeyColumn, owners, 0) {
		if found, err := client.Count(ctx, users, lookup.Query); err == nil {
			missing += len(lookup.Values) - found
		}
	}
	if missing > 0 {
		c.add(Warning, "CMDB model", "the account sees no inactive user, and cannot find %d of %d owners. The stock business rule \"user query\" on %s hides "+
			"inactive users from all but administrators, so their gap is owner_left_or_hidden; have this account exempted from that rule", missing, len(owners), users)
	}
}

func keysOf(table string, query servicenow.Query) servicenow.Read {
	return servicenow.Read{Table: table, Query: query, Columns: []string{record.KeyColumn}}
}
