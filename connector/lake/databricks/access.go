package databricks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/databricks/databricks-sdk-go/apierr"
	"github.com/databricks/databricks-sdk-go/service/catalog"
	"github.com/databricks/databricks-sdk-go/service/iam"
	"github.com/databricks/databricks-sdk-go/service/workspace"

	"nowlake/connector/lake"
	statements "nowlake/sql"
)

// CheckAccess implements lake.Guarded. It sends no statement.
func (e *Engine) CheckAccess(ctx context.Context, needs lake.Needs) []lake.Access {
	me, err := iam.NewCurrentUser(e.client).Me(ctx, iam.MeRequest{})
	if err != nil {
		return []lake.Access{{Object: "workspace", Blocks: true, Fault: explainCall(err, "sign in to "+e.client.Config.Host, "access to the workspace")}}
	}
	a := &audit{Engine: e, principals: []string{me.UserName, "account users"}}
	for _, group := range me.Groups {
		a.principals = append(a.principals, group.Display)
	}
	a.found = append(a.found, lake.Access{Object: "secret scope " + needs.SecretScope, Fault: a.checkScope(ctx, needs.SecretScope)})

	lakeCatalog := a.find(ctx, "catalog")
	if lakeCatalog.absent() {
		return append(a.found, lake.Access{Object: lakeCatalog.String(), Blocks: true,
			Fault: fmt.Errorf("it does not exist; name another with --catalog, or have it made: CREATE CATALOG %s", lakeCatalog.quoted())})
	}
	schemas := []securable{a.find(ctx, "schema", needs.Bronze), a.find(ctx, "schema", needs.Silver)}
	if len(needs.Written) > 0 {
		schemas = append(schemas, a.find(ctx, "schema", lake.SharedSchema))
	}
	volume := a.find(ctx, "volume", needs.Bronze, stagingVolume)

	a.require(ctx, lakeCatalog, also(slices.ContainsFunc(schemas, securable.absent), "CREATE SCHEMA", "USE CATALOG")...)
	for i, schema := range schemas {
		a.require(ctx, schema, also(i == 0 && volume.absent(), "CREATE VOLUME", "USE SCHEMA", "CREATE TABLE")...)
	}
	a.require(ctx, volume, "READ VOLUME", "WRITE VOLUME")

	// The account owns the tables that it creates, so only those that are there can be closed to it.
	requireIfThere := func(schema, name string, privileges ...string) {
		if table := a.find(ctx, "table", schema, name); table.err == nil || table.denied() {
			a.require(ctx, table, privileges...)
		}
	}
	requireIfThere(needs.Bronze, needs.OwnTable(), "SELECT", "MODIFY")
	for _, name := range needs.Written {
		requireIfThere(lake.SharedSchema, name, "SELECT", "MODIFY")
	}
	for _, name := range needs.Read {
		requireIfThere(lake.SharedSchema, name, "SELECT")
	}
	return a.found
}

func also(needed bool, privilege string, always ...string) []string {
	if needed {
		return append(always, privilege)
	}
	return always
}

// audit is one CheckAccess.
type audit struct {
	*Engine
	// principals are the account and then its groups.
	principals []string
	found      []lake.Access
}

// checkScope never blocks by itself, as the environment may hold the credentials.
func (a *audit) checkScope(ctx context.Context, scope string) error {
	_, err := workspace.NewSecrets(a.client).ListSecretsAll(ctx, workspace.ListSecretsRequest{Scope: scope})
	if doesNotExist(err) {
		return fmt.Errorf("it does not exist, so credentials can come only from the environment; make it with: databricks secrets create-scope %s", scope)
	}
	return explainCall(err, "list its keys", fmt.Sprintf("READ on the scope: databricks secrets put-acl %s %s READ", scope, a.principals[0]))
}

// securable is an object of Unity Catalog, as far as the account can see it.
type securable struct {
	kind  string
	path  []string
	owner string
	err   error
}

func (s securable) String() string { return s.kind + " " + s.name() }
func (s securable) name() string   { return strings.Join(s.path, ".") }
func (s securable) absent() bool   { return doesNotExist(s.err) }
func (s securable) denied() bool   { return errors.Is(s.err, apierr.ErrPermissionDenied) }

func (s securable) quoted() string {
	parts := make([]string, len(s.path))
	for i, part := range s.path {
		parts[i] = statements.Name(part)
	}
	return strings.Join(parts, ".")
}

// doesNotExist tells an absent object from an API that the workspace does not offer.
func doesNotExist(err error) bool {
	refusal, ok := errors.AsType[*apierr.APIError](err)
	return ok && errors.Is(err, apierr.ErrNotFound) && refusal.ErrorCode != "ENDPOINT_NOT_FOUND"
}

func (a *audit) find(ctx context.Context, kind string, within ...string) securable {
	s := securable{kind: kind, path: append([]string{a.options.Catalog}, within...)}
	// Each of these returns a value beside its error.
	switch kind {
	case "catalog":
		info, err := catalog.NewCatalogs(a.client).GetByName(ctx, s.name())
		s.owner, s.err = info.Owner, err
	case "schema":
		info, err := catalog.NewSchemas(a.client).GetByFullName(ctx, s.name())
		s.owner, s.err = info.Owner, err
	case "volume":
		info, err := catalog.NewVolumes(a.client).ReadByName(ctx, s.name())
		s.owner, s.err = info.Owner, err
	default:
		info, err := catalog.NewTables(a.client).GetByFullName(ctx, s.name())
		s.owner, s.err = info.Owner, err
	}
	return s
}

// require notes whether the account holds privileges on an object.
func (a *audit) require(ctx context.Context, s securable, privileges ...string) {
	access := lake.Access{Object: s.String(), Absent: s.absent()}
	switch {
	case s.absent(), s.err == nil && slices.Contains(a.principals, s.owner):
	case s.denied():
		access.Fault, access.Blocks = fmt.Errorf("it is closed to the account; its owner can run: %s", a.grant(s, privileges)), true
	case s.err != nil:
		access.Fault = fmt.Errorf("could not be checked (%w); a run needs %s", s.err, strings.Join(privileges, ", "))
	default:
		if missing, err := a.missing(ctx, s, privileges); len(missing) > 0 && err != nil {
			access.Fault = fmt.Errorf("not all of its grants could be read (%w); unless a group gives the account as much, %s can run: %s", err, s.owner, a.grant(s, missing))
		} else if len(missing) > 0 {
			access.Fault, access.Blocks = fmt.Errorf("a privilege is missing; its owner, %s, can run: %s", s.owner, a.grant(s, missing)), true
		}
	}
	a.found = append(a.found, access)
}

// missing asks about each group too: the API does not promise to count a group's grants among its members'.
func (a *audit) missing(ctx context.Context, s securable, privileges []string) (missing []string, unread error) {
	missing = slices.Clone(privileges)
	for _, principal := range a.principals {
		request := catalog.GetEffectiveRequest{SecurableType: s.kind, FullName: s.name(), Principal: principal, ForceSendFields: []string{"MaxResults"}}
		for more := true; more && len(missing) > 0; more = request.PageToken != "" {
			page, err := catalog.NewGrants(a.client).GetEffective(ctx, request)
			// Groups that belong to the workspace alone, such as users, are unknown to the catalog.
			if err != nil && !doesNotExist(err) {
				unread = err
			}
			for _, assignment := range page.PrivilegeAssignments {
				for _, held := range assignment.Privileges {
					missing = slices.DeleteFunc(missing, func(needed string) bool {
						return held.Privilege == catalog.PrivilegeAllPrivileges || string(held.Privilege) == strings.ReplaceAll(needed, " ", "_")
					})
				}
			}
			request.PageToken = page.NextPageToken
		}
	}
	return missing, unread
}

// grant is for a person to run; nowlake never sends it.
func (a *audit) grant(s securable, privileges []string) string {
	if s.kind == "table" && s.path[1] != lake.SharedSchema {
		s = securable{kind: "schema", path: s.path[:2]} // the table stands for all of its schema's
	}
	return fmt.Sprintf("GRANT %s ON %s %s TO %s", strings.Join(privileges, ", "), strings.ToUpper(s.kind), s.quoted(), statements.Name(a.principals[0]))
}
