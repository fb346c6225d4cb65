package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
)

const ownerRows = "SELECT application_id, team_id, owner_email FROM silver.applications"

func (w *world) people() {
	w.table("sys_user_group", "sys_id|name", "g1|One", "g2|Two", "g3|Three")
	w.table("sys_user", "sys_id|email", "u1|one@example.com", "u2|two@example.com")
}

func TestTeamIsTheFirstFieldThatNamesAGroup(t *testing.T) {
	w := newWorld(t)
	w.people()
	w.table(apps, "sys_id|name|support_group|managed_by_group|owned_by",
		"a|A|g1|g2|g3", "b|B|gone|g2|g3", "c|C|||g3", "d|D|||u1")
	w.settle()
	w.expect(ownerRows, "a|g1|", "b|g2|", "c|g3|", "d||one@example.com")
}

func TestAChangedMappingTakesEffect(t *testing.T) {
	w := newWorld(t)
	w.people()
	w.table(apps, "sys_id|name|support_group|owned_by|u_repository_id|u_squad|u_lead|u_mail|u_code|order|operational_status",
		"a|A|g1|u1|1|g2|u2||12345|2|it's ${over}", "b|B|g1|u1||||b@example.com")
	w.repositories("2|acme/two")
	w.build()
	w.remap(`
applications:
  team: U_Squad
  owner: u_lead, u_mail
  app_code: [" u_code "]
  repository: order
retired: ["it's ${over}"]
`)
	w.settle()
	w.expect(ownerRows, "a|g2|two@example.com", "b||b@example.com")
	w.expect("SELECT app_code FROM silver.applications", "12345", "")
	w.expect(linkRows, "a|2|u_repository_id")
	w.expect("SELECT repository_id, team_name FROM $.repository_owners", "2|Two")
	w.expect("SELECT gap, application_id FROM $.ownership_gaps", "retired_application|a")
}

const ownershipMapping = "ownership: {table: u_owning, application: u_app, team: u_team, owner: u_owner, repository: u_repo}\n"

func TestOwnershipFromATableOfItsOwn(t *testing.T) {
	w := newWorld(t)
	w.people()
	w.remap(ownershipMapping)
	w.table(apps, "sys_id|name|support_group|owned_by", "a|A|g1|u1", "b|B|g1|u1", "c|C|g1|u1")
	w.table("u_owning", "sys_id|u_app|u_team|u_owner|u_repo|sys_updated_on",
		"1|a|g2|u2|x|2026-01-01", "2|a|g3||y|2026-01-02", "3|a|gone||x|2026-01-03", "4|b|||z|2026-01-04", "5|gone|g2||w")
	w.settle()
	w.expect(ownerRows, "a|g3|two@example.com", "b|g1|one@example.com", "c|g1|one@example.com")
	w.expect(datedLinks, "a|x|u_repository_id|2026-01-01", "a|y|u_repository_id|2026-01-02", "b|z|u_repository_id|2026-01-04")
	w.expect("SELECT * FROM $.unlinked", "ownership|gone||w|no application has this id")
}

func TestWhatIsMissingIsReported(t *testing.T) {
	w := newWorld(t)
	w.remap(ownershipMapping + `applications: {team: u_sqad, owner: "", app_code: "", criticality: "", short_description: "", operational_status: ""}`)
	w.table(apps, "sys_id|name|u_squad|u_repository_id", "a|App|g|1")
	w.repositories()
	assert.Equal(t, []string{
		"cmdb_ci_business_app has no readable field u_sqad (for team; did you mean u_squad?)",
		"sys_user_group is not copied, so there are no teams and no team_id",
		"sys_user is not copied, so there is no owner_email",
		"cmdb_rel_ci is not copied, so there are no cmdb_rel_ci links",
		"cmdb_ci_appl is not copied, so there are no cmdb_rel_ci links",
		"u_owning is not copied, so its teams, owners and repositories are missing",
		noRepositories,
	}, w.settle().Notes)
	w.expect(linkRows, "a|1|u_repository_id")
	w.expect("SELECT * FROM $.team_members")
}

func TestAWrongMappingEmptiesNothing(t *testing.T) {
	w := newWorld(t)
	w.fill()
	w.build()
	for mapping, fault := range map[string]string{
		"applications: {name: u_title}":          "applications.name in the mapping is not a readable field",
		"teams: {name: u_title}":                 "teams.name in the mapping is not a readable field",
		"applications: {table: cmdb_ci_service}": "needs cmdb_ci_service, which is not copied",
	} {
		w.remap(mapping)
		_, err := w.try()
		require.ErrorContains(t, err, fault)
		assert.Zero(t, w.engine.writes)
	}
}

func TestMappingTables(t *testing.T) {
	mapping, err := cmdb.LoadMapping("")
	require.NoError(t, err)
	assert.Equal(t, apps, mapping.Required())
	assert.Equal(t, []string{apps, "sys_user_group", "sys_user", "sys_user_grmember", "cmdb_rel_ci", "cmdb_rel_type", "cmdb_ci_service", "cmdb_ci_appl",
		"cmdb_ci_sdlc_component", "sn_devops_repository", "sn_devops_app", "sys_choice"}, mapping.Tables())

	mapping, err = cmdb.LoadMapping(mappingFile(t, "\ufeffapplications:\r\n  table: CMDB_CI_Service\r\n  team:\r\nmembers: {table: ''}\r\n"+ownershipMapping))
	require.NoError(t, err)
	assert.Equal(t, []string{"cmdb_ci_service", "sys_user_group", "sys_user", "cmdb_rel_ci", "cmdb_rel_type", "cmdb_ci_appl",
		"cmdb_ci_sdlc_component", "sn_devops_repository", "sn_devops_app", "sys_choice", "u_owning"}, mapping.Tables())
}

func TestMappingFaultsComeAllAtOnce(t *testing.T) {
	_, err := cmdb.LoadMapping(mappingFile(t, `
applications: {teem: u_team, name: "", owner: "x'--", repository: Git Repository, table: Business Application}
teams: {name: []}
ownership: {team: u_team}
name_match: maybe
default_organization: https://git.example.com/acme
`))
	require.ErrorAs(t, err, new(config.Error))
	for _, fault := range []string{
		"applications.teem is not a setting; did you mean team?", "applications.name needs a field", "teams.name needs a field",
		`applications.owner has "x'--"`, `applications.repository has "git repository"`, `applications.table is "business application"`,
		"ownership.table is missing", "ownership.application is missing", "name_match", "default_organization is",
	} {
		require.ErrorContains(t, err, fault)
	}
	for _, file := range []string{mappingFile(t, "a: [b"), mappingFile(t, "applications: name"), "no-such-file.yml"} {
		_, err := cmdb.LoadMapping(file)
		require.ErrorAs(t, err, new(config.Error))
		require.ErrorContains(t, err, file)
	}
}

func TestDefaultOrganizationMustBeOne(t *testing.T) {
	for organization, fine := range map[string]bool{
		"acme": true, "acme/platform/": true, "my.group": true, "~ops": true,
		"example.": false, ".": false, "acme//x": false, "acme/..": false, "github.com/acme": false, "a b": false, "acme,labs": false,
	} {
		_, err := cmdb.LoadMapping(mappingFile(t, "default_organization: '"+organization+"'"))
		assert.Equal(t, fine, err == nil, "%s: %v", organization, err)
	}
}
