package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a job's machine may have no zone files

	"nowlake/connector/record"
	"nowlake/connector/support/suggest"
)

var (
	plainName    = regexp.MustCompile(`^[a-z][a-z0-9_]{0,199}$`)
	tablePattern = regexp.MustCompile(`^[a-z0-9_*?]{1,200}$`)
	columnName   = regexp.MustCompile(`^[a-z0-9_$]+(\.[a-z0-9_$]+)*$`)
)

// faults collects what is wrong, so that one run shows it all.
type faults []error

func (f *faults) add(format string, args ...any) { *f = append(*f, fmt.Errorf(format, args...)) }

func (f *faults) oneOf(key string, value *string, allowed ...string) {
	if *value = lowerName(*value); !slices.Contains(allowed, *value) {
		f.add("%s is %q, but must be one of %s%s", key, *value, strings.Join(allowed, ", "), suggest.Nearest(*value, allowed))
	}
}

func (f *faults) between(key string, value, least, most int) {
	if value < least || value > most {
		f.add("%s is %d, but must be from %d to %d", key, value, least, most)
	}
}

func (f *faults) positive(key string, value time.Duration) {
	if value <= 0 {
		f.add("%s must be longer than 0s", key)
	}
}

// check puts names in their clean form and reports every fault.
func (c *Config) check() error {
	var f faults
	if c.Source = lowerName(c.Source); !plainName.MatchString(c.Source) {
		f.add("source is %q, but must be letters, digits and _, starting with a letter", c.Source)
	}
	if (c.Catalog == "") != (c.WarehouseID == "") {
		f.add("Databricks needs both a catalog and a warehouse: give --catalog and --warehouse-id, or neither for a local file")
	}
	c.ServiceNow.check(&f)
	c.checkStreams(&f)
	c.TableDefaults.Mask, c.TableDefaults.Exclude = columnList(c.TableDefaults.Mask), columnList(c.TableDefaults.Exclude)
	stored := map[string]string{}
	for i := range c.Tables {
		table := &c.Tables[i]
		table.check(&f)
		table.Shared = slices.Concat(c.TableDefaults.Mask, c.TableDefaults.Exclude)
		if table.IsPattern() {
			table.Shared = slices.Concat(table.Mask, table.Exclude)
		}
		if other, taken := stored[table.As]; taken {
			f.add("tables %s and %s would both be stored as %s; give one another name with `as`", other, table.Name, table.As)
		}
		stored[table.As] = table.Name
	}
	return errors.Join(f...)
}

func (s *ServiceNow) check(f *faults) {
	f.oneOf("servicenow.auth", &s.Auth, "basic", "client_credentials", "password", "refresh_token", "api_key")
	f.between("servicenow.max_connections", s.MaxConnections, 1, 64)
	f.between("servicenow.max_requests_per_hour", s.MaxRequestsPerHour, 0, 100_000_000)
	f.positive("servicenow.timeout", s.Timeout)
	f.positive("servicenow.retry_wait", s.RetryWait)
	var err error
	if s.Zone, err = time.LoadLocation(s.Timezone); err != nil || s.Timezone == "Local" {
		f.add("servicenow.timezone is %q, but must be a zone's name, such as UTC or Europe/Berlin", s.Timezone)
	}
}

// Own narrows Mask or Exclude to the names that were written for this very table.
func (t *Table) Own(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(t.Shared, name) })
}

// IsPattern reports whether the entry stands for many tables.
func (t *Table) IsPattern() bool { return strings.ContainsAny(t.Name, "*?") }

func (t *Table) check(f *faults) {
	t.Name, t.Marker = lowerName(t.Name), lowerName(t.Marker)
	key := "table " + t.Name + ": "
	switch {
	case t.Name == "":
		f.add("an entry of tables has no name")
	case !tablePattern.MatchString(t.Name):
		f.add("table %q: use the table's name, such as change_request, not its label; `nowlake tables` lists them", t.Name)
	case t.IsPattern() && t.As != "":
		f.add("%sa pattern cannot have `as`", key)
	case t.As != "" && !plainName.MatchString(lowerName(t.As)):
		f.add("%sas is %q, but must be letters, digits and _, starting with a letter", key, t.As)
	}
	t.As = cmp.Or(lowerName(t.As), t.Name)
	f.oneOf(key+"mode", &t.Mode, ModeSync, ModeSnapshot, ModeIncremental)
	f.between(key+"page_size", t.PageSize, 1, 10000)
	f.positive(key+"sweep_every", t.SweepEvery)
	f.positive(key+"compare_every", t.CompareEvery)
	if t.Marker != "" && !plainName.MatchString(t.Marker) {
		f.add("%smarker is %q, which is no column's name", key, t.Marker)
	}
	t.checkStreams(f, key)
	for _, list := range []*[]string{&t.Columns, &t.Exclude, &t.Mask} {
		*list = columnList(*list)
		for _, column := range *list {
			if !columnName.MatchString(column) {
				f.add("%s%q is no column's name; `nowlake tables %s` lists them", key, column, t.Name)
			}
			if list != &t.Columns && (record.Bookkeeping(column) || column == t.Marker) {
				f.add("%s%s cannot be excluded or masked, as the copy is kept exact by it", key, column)
			}
		}
	}
}

// columnList gives the same list however its names were written.
func columnList(names []string) []string {
	names = SplitList(strings.ToLower(strings.Join(names, ",")))
	slices.Sort(names)
	return slices.Compact(names)
}

// IsColumnName reports whether a name is one that a column or a path can have.
func IsColumnName(name string) bool { return columnName.MatchString(name) }

// IsTableName reports whether a name is one that a table can have, here and in the lake.
func IsTableName(name string) bool {
	return tablePattern.MatchString(name) && !strings.ContainsAny(name, "*?")
}
