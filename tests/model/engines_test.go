package model

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"nowlake/tests/rig"
)

const appHeader = "sys_id|name|owned_by|support_group|managed_by_group|u_app_id|u_repository_id|business_criticality|" +
	"operational_status:BIGINT|short_description|used_by|sys_created_on|sys_updated_on"

// fill gives a source a small CMDB with every kind of link and of gap.
func (w *world) fill() {
	w.table(apps, appHeader,
		`a1|Pay's \ ${x}|u1|g1|g2|12345| acme/pay |1 - critical|1|Takes money|finance|2026-01-01|2026-02-01 10:20:30`,
		"a2|Shop|u2|gone|g2|23456\n||2 - high|6|||2026-01-02|",
		"a3|Wiki||||34567",
		"a4|\u00a0|u1|||45678|acme/lost")
	w.table("sys_user_group", "sys_id|name|description|email|manager|sys_updated_on",
		"g1|Payments|Pays|pay@example.com|u2|2026-03-01", "g2|Retail|||u1|2026-03-02", "g3")
	w.table("sys_user", "sys_id|name|email|active:BOOLEAN", "u1|One|one@example.com|true", "u2|Two|two@example.com|false")
	w.table("sys_user_grmember", "sys_id|group|user", "m1|g1|u1", "m2|g1|u1", "m3|g2|u2")
	w.table("cmdb_ci_appl", "sys_id|name", "c1|PAY", "c2|https://git.example.com/Acme/Shop.git", "c3|docs", "c4|nowhere")
	w.table("cmdb_rel_ci", "sys_id|parent|child|sys_updated_on",
		"r1|a1|c1|2026-04-01", "r2|a2|c2|2026-04-02", "r3|a2|c2|2026-04-03", "r4|a3|c3", "r5|a3|c4", "r6|a3|server")
	w.repositories("acme/pay|acme/pay", "17|acme/shop|2026-05-02", "17|acme/old-12345|2026-05-01",
		"18|acme/docs", "19|other/docs", "20|acme/wiki_34567-12345", "21|acme/x34567")
}

func firstBuild(w *world) {
	report := w.settle()
	assert.Empty(w.t, report.Notes)
	assert.Equal(w.t, []int{3, 2, 3, 4}, []int{report.Applications, report.Teams, report.Links, report.Unlinked})
	assert.Equal(w.t, 5, w.engine.reads)
	w.expect("SELECT * FROM silver.applications",
		`a1|Pay's \ ${x}|one@example.com|1 - critical|12345|2026-02-01 10:20:30|a1|Takes money|1 - critical|1|u1|finance|g1|2026-01-01`,
		"a2|Shop|two@example.com|2 - high||2026-01-02|a2||2 - high|6|u2||g2|2026-01-02",
		"a3|Wiki|||34567|1970-01-01|a3|||||||")
	w.expect("SELECT * FROM silver.teams", "g1|Payments|Pays|pay@example.com|u2|2026-03-01", "g2|Retail|||u1|2026-03-02")
	w.expect("SELECT * FROM silver.app_repo_mapping",
		"a1|acme/pay|u_repository_id|2026-02-01 10:20:30", "a2|17|cmdb_rel_ci|2026-04-02", "a3|20|name_match|1970-01-01")
	w.expect("SELECT * FROM $.team_members", "g1|Payments|u1|One|one@example.com|true", "g2|Retail|u2|Two|two@example.com|false")
	w.expect("SELECT * FROM $.repository_owners",
		`acme/pay|acme/pay|a1|Pay's \ ${x}|g1|Payments|one@example.com|pay@example.com|u_repository_id|stated|Pay's \ ${x} names in its own record the repository acme/pay|1 - critical`,
		"17|acme/shop|a2|Shop|g2|Retail|two@example.com|one@example.com|cmdb_rel_ci|stated|Shop is related to the component Acme/Shop|2 - high",
		"20|acme/wiki_34567-12345|a3|Wiki|||||name_match|inferred|Wiki has the code 34567, which is part of the name acme/wiki_34567-12345|")
	w.expect("SELECT * FROM $.ownership_gaps",
		"no_owner|a3|Wiki||||", "retired_application|a2|Shop|two@example.com|17|acme/shop|2 - high",
		"unlinked_repository||||18|acme/docs|", "unlinked_repository||||19|other/docs|", "unlinked_repository||||21|acme/x34567|")
	w.expect("SELECT * FROM $.unlinked",
		"application|a4|||it has no name", "team|g3|||it has no name",
		"link|a3|Wiki|docs|2 repositories have this name", "link|a3|Wiki|nowhere|no repository has this name")
}

// Every statement runs here on each engine, and must give the same rows.
func TestEngines(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, destination rig.Destination) {
		w := worldOn(t, destination.Open(t), "servicenow")
		w.fill()
		firstBuild(w)

		// One run that inserts, updates and deletes, under a mapping that takes the other branches of the statements.
		w.linker("a2", "17")
		w.table(apps, shortHeader+"|u_code:DECIMAL(18,2)|u_lead",
			"a1|Renamed|||2026-07-01 08:00:00|12300|lead@example.com", "a2|Shop|||2026-01-02", "a5|New|||2026-07-01 09:00:00")
		w.table("u_owning", "sys_id|u_app|u_team|u_owner|u_repo|sys_updated_on", "o1|a5|g2|u1|own|2026-06-01", "o2|a5|g1|||2026-05-01")
		w.table("cmdb_rel_ci", "sys_id|parent|child|sys_updated_on", "r1|a1|c1|2026-04-01", "r2|a2|c2|2026-04-02", "r7|a5|c3|2026-04-07", "r8|a5|c4|2026-04-08")
		delete(w.in.Tables, "sys_user_grmember")
		w.remap(ownershipMapping + "applications: {app_code: u_code, owner: u_lead}\ndefault_organization: acme")
		assert.Equal(t, 2, w.build().Unlinked, "the team with no name, and the pair that the linker took")
		w.expect("SELECT application_id, name, owner_email, app_code, team_id, updated_at FROM silver.applications",
			"a1|Renamed|lead@example.com|12300||2026-07-01 08:00:00", "a2|Shop||||2026-01-02", "a5|New|one@example.com||g2|2026-07-01 09:00:00")
		w.expect(datedLinks, "a1|acme/pay|cmdb_rel_ci|2026-02-01 10:20:30", "a2|17|name_match|2026-08-01",
			"a5|18|cmdb_rel_ci|2026-04-07", "a5|acme/nowhere|cmdb_rel_ci|2026-04-08", "a5|own|u_repository_id|2026-06-01")
		w.expect("SELECT application_id, repository_id, link_source, valid_from, valid_to FROM $.app_repo_mapping_history",
			"a1|acme/pay|u_repository_id|2026-02-01 10:20:30|2026-07-02", "a1|acme/pay|cmdb_rel_ci|2026-07-02|",
			"a2|17|cmdb_rel_ci|2026-04-02|", "a3|20|name_match|1970-01-01|2026-07-02",
			"a5|18|cmdb_rel_ci|2026-07-02|", "a5|acme/nowhere|cmdb_rel_ci|2026-07-02|", "a5|own|u_repository_id|2026-07-02|")
		w.expect("SELECT id, second_id, kind FROM silver.nowlake_keys WHERE table_name = 'app_repo_mapping'",
			"a1|acme/pay|cmdb_rel_ci", "a5|18|cmdb_rel_ci", "a5|acme/nowhere|cmdb_rel_ci", "a5|own|u_repository_id")
	})
}
