// Package seed puts demo records into an instance: two business applications, a
// component for each repository, and the relationships between them.
//
// A record's sys_id is derived from the prefix and its name, so seeding twice adds nothing.
package seed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"nowlake/connector/config"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

const (
	applications  = "cmdb_ci_business_app"
	components    = "cmdb_ci_appl"
	relationships = "cmdb_rel_ci"
	dependsOn     = "Depends on::Used by"
	markColumn    = "correlation_id"

	frontend = "AppSec Demo Frontend"
	backend  = "AppSec Demo Backend"
)

// Demo says what to seed.
type Demo struct {
	// Prefix tells one set of demo records from another.
	Prefix       string
	Organization string
	// Repositories belong to the first application, but for the last, which is the second's.
	Repositories []string
}

// Default is the demo of the appsec-mvp platform.
var Default = Demo{Prefix: "appsec-mvp", Organization: "appsec-mvp-demo", Repositories: []string{"BenchmarkJava", "BenchmarkPython", "juice-shop"}}

// Report is what was done.
type Report struct {
	// Applications holds sys_ids by name.
	Applications map[string]string `json:"business_app_sysids"`
	Created      int               `json:"created"`
	Removed      int               `json:"removed"`
}

var (
	plainName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)
	repository = regexp.MustCompile(`^[A-Za-z0-9._/:@-]{1,255}$`)
)

// Check puts the demo in its clean form and reports every fault.
func (d *Demo) Check() error {
	d.Prefix, d.Organization = strings.ToLower(strings.TrimSpace(d.Prefix)), strings.Trim(d.Organization, " /")
	d.Repositories = config.SplitList(strings.Join(d.Repositories, ","))
	var faults []error
	for _, name := range [][2]string{{"prefix", d.Prefix}, {"organization", d.Organization}} {
		if !plainName.MatchString(name[1]) {
			faults = append(faults, fmt.Errorf("the %s is %q, but must be up to 100 letters, digits, dots, _ and -", name[0], name[1]))
		}
	}
	if len(d.Repositories) == 0 {
		faults = append(faults, errors.New("name at least one repository"))
	}
	for _, name := range d.Repositories {
		if !repository.MatchString(name) {
			faults = append(faults, fmt.Errorf("%q is no repository's name; give one such as juice-shop or my-org/juice-shop", name))
		}
	}
	return config.Invalid(errors.Join(faults...))
}

func (d Demo) id(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "nowlake seed %q %q", d.Prefix, parts)))
}

// mark holds the record's own sys_id, so that a copy which someone makes of it is not taken for the demo's.
func (d Demo) mark(id string) string { return "nowlake-seed:" + d.Prefix + ":" + id }

// Add creates the records that are not there yet.
func (d Demo) Add(ctx context.Context, client *servicenow.Client) (Report, error) {
	report := Report{Applications: map[string]string{}}
	if err := client.SignIn(ctx, applications); err != nil {
		return report, err
	}
	types, err := client.Records(ctx, "cmdb_rel_type", servicenow.Query{}.And("name="+dependsOn), record.KeyColumn, "name")
	if err != nil {
		return report, fmt.Errorf("read cmdb_rel_type: %w", err)
	}
	kind := slices.IndexFunc(types, func(r map[string]string) bool { return r["name"] == dependsOn })
	if kind < 0 {
		return report, fmt.Errorf("cmdb_rel_type has no %q; add that relationship type, or let the account read it", dependsOn)
	}
	add := func(table, id string, values map[string]string) error {
		if table != relationships {
			values[markColumn], values["operational_status"] = d.mark(id), "1"
		}
		created, err := ensure(ctx, client, table, id, values)
		if err != nil {
			return fmt.Errorf("add a record to %s: %w; mend that and seed again, or take the rest away with --remove", table, err)
		}
		if created {
			report.Created++
		}
		return nil
	}

	last := len(d.Repositories) - 1
	for _, application := range []struct {
		name, criticality string
		repositories      []string
	}{
		{frontend, "medium", d.Repositories[:last]},
		{backend, "high", d.Repositories[last:]},
	} {
		name, parent := application.name, d.id(applications, application.name)
		if d.Prefix != Default.Prefix {
			name += " (" + d.Prefix + ")"
		}
		values := map[string]string{"name": name, "business_criticality": application.criticality, "short_description": "Demo application of " + d.Prefix}
		if err := add(applications, parent, values); err != nil {
			return report, err
		}
		report.Applications[name] = parent
		for _, name := range application.repositories {
			child := d.id(components, strings.ToLower(name))
			if err := add(components, child, map[string]string{"name": name, "short_description": "GitHub repository " + d.fullName(name)}); err != nil {
				return report, err
			}
			values := map[string]string{"parent": parent, "child": child, "type": types[kind][record.KeyColumn]}
			if err := add(relationships, d.id(relationships, parent, child), values); err != nil {
				return report, err
			}
		}
	}
	return report, nil
}

func (d Demo) fullName(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	return d.Organization + "/" + name
}

// ensure leaves a record that is there as it is, with whatever people have changed in it.
func ensure(ctx context.Context, client *servicenow.Client, table, id string, values map[string]string) (created bool, err error) {
	if _, err = client.Get(ctx, table, id); servicenow.Status(err) != http.StatusNotFound {
		return false, err
	}
	if _, err = client.Create(ctx, table, id, values); servicenow.Status(err) != 0 {
		// The request may have been sent again after a lost reply.
		if _, absent := client.Get(ctx, table, id); absent == nil {
			return true, nil
		}
	}
	return err == nil, err
}

// Remove deletes every record that was seeded under the prefix, whatever the repositories were.
// Each is checked here, since an instance drops a condition that it cannot apply.
func (d Demo) Remove(ctx context.Context, client *servicenow.Client) (Report, error) {
	var report Report
	if err := client.SignIn(ctx, applications); err != nil {
		return report, err
	}
	remove := func(table, condition string, seeded func(map[string]string) bool, columns ...string) error {
		records, err := client.Records(ctx, table, servicenow.Query{}.And(condition), append(columns, record.KeyColumn)...)
		if err != nil {
			return fmt.Errorf("read %s: %w", table, err)
		}
		for _, r := range records {
			if !seeded(r) {
				continue
			}
			if err := client.Delete(ctx, table, r[record.KeyColumn]); err != nil && servicenow.Status(err) != http.StatusNotFound {
				return fmt.Errorf("delete %s %s: %w", table, r[record.KeyColumn], err)
			}
			report.Removed++
		}
		return nil
	}
	parents := "parentIN" + d.id(applications, frontend) + "," + d.id(applications, backend)
	err := remove(relationships, parents, func(r map[string]string) bool {
		return r[record.KeyColumn] == d.id(relationships, r["parent"], r["child"])
	}, "parent", "child")
	for _, table := range []string{components, applications} {
		if err == nil {
			err = remove(table, markColumn+"STARTSWITH"+d.mark(""), func(r map[string]string) bool {
				return r[markColumn] == d.mark(r[record.KeyColumn])
			}, markColumn)
		}
	}
	return report, err
}
