package model

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func (w *world) staff() {
	w.table("sys_user", "sys_id|name|email|active:BOOLEAN",
		"here|Here|here@example.com|true", "left|Left|left@example.com|false", "boss|Boss|boss@example.com|true", "mute|Mute||true")
	w.table("sys_user_group", "sys_id|name|email|manager|parent|active:BOOLEAN",
		"live|Live|live@example.com|||true", "dead|Dead|dead@example.com|boss|top|false", "quiet|Quiet||left|dead|true",
		"led|Led||boss|top|true", "top|Top|top@example.com|||true", "loop|Loop|||loop|true")
}

func TestMailGoesToSomeoneWhoIsThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.staff()
	w.table(apps, "sys_id|name|owned_by|it_application_owner|support_group|managed_by_group",
		"team|A|here||live", "it-owner|A||here", "dead-team|A|here||dead", "next-team|A|here||dead|live", "second-owner|A|left|here",
		"manager|A|left||led", "parent|A|left||quiet", "hidden|A|unknown", "hidden-first|A|unknown|here", "nobody|A", "no-address|A|mute||loop", "group-owns|A|live|here")
	w.build()
	w.expect("SELECT application_id, team_id, owner_email, contact_email, has_owner FROM $.nowlake_applications",
		"team|live|here@example.com|live@example.com|true", "it-owner||here@example.com|here@example.com|true",
		"dead-team|dead|here@example.com|here@example.com|true", "next-team|live|here@example.com|live@example.com|true",
		"second-owner||left@example.com|here@example.com|true", "manager|led|left@example.com|boss@example.com|true",
		"parent|quiet|left@example.com|top@example.com|true", "hidden||||false", "hidden-first|||here@example.com|true", "nobody||||false",
		"no-address|loop|||true", "group-owns|live|here@example.com|live@example.com|true")
	w.expect("SELECT application_id, gap FROM $.ownership_gaps",
		"dead-team|inactive_team", "next-team|inactive_team", "second-owner|inactive_owner", "manager|inactive_owner", "parent|inactive_owner",
		"hidden|owner_left_or_hidden", "hidden-first|owner_left_or_hidden", "nobody|no_owner", "no-address|no_contact")
}

func TestRetirementIsReadAsTheFormSetsIt(t *testing.T) {
	t.Parallel()
	const retired = "SELECT application_id FROM $.nowlake_applications WHERE is_retired"
	w := newWorld(t)
	w.table(apps, "sys_id|name|operational_status:BIGINT|install_status:BIGINT|life_cycle_stage|life_cycle_stage_status|business_criticality",
		"operational|A|6", "three|A|1|3", "seven|A|1|7|||9", "stage|A|||End of Life", "status|A||||Retired", "live|A|1|1|Operational|In Use|low")
	w.build()
	w.expect(retired, "operational", "seven", "stage", "status")

	w.table("sys_choice", "sys_id|name|element|value|label|language",
		"1|cmdb_ci|install_status|7|Retired|en", "2|cmdb_ci_business_app|install_status|3|Retired|en", "3|cmdb_ci_business_app|install_status|7|Pilot|en",
		"4|cmdb_ci_business_app|install_status|1|Retired|xx", "5|incident|install_status|1|Retired|en", "6|cmdb_ci_business_app|business_criticality|9|High|en")
	w.build()
	w.expect(retired, "operational", "three", "stage", "status")
	w.expect("SELECT application_id, gap, criticality FROM $.ownership_gaps", "seven|no_owner|9", "live|no_owner|low")
	w.expect("SELECT application_id, criticality_label FROM $.nowlake_applications WHERE is_critical", "seven|High")
}

func TestOwnersAndCoverageKeepAHistory(t *testing.T) {
	t.Parallel()
	const header = "sys_id|name|owned_by|support_group|u_repository_id|business_criticality"
	w := newWorld(t)
	w.staff()
	w.list("full_name,archived\nacme/a\nacme/b\nacme/c\nacme/old,true\n")
	w.table(apps, header, "a|A|here||acme/a, acme/old|high", "b|B|||acme/b")
	w.settle()
	w.table(apps, header, "a|A|here||acme/a, acme/old|high", "b|B||led|acme/b")
	today := w.in.Now
	w.settle()
	w.table(apps, header, "a|A|here||acme/a, acme/old|high", "b|B||live|acme/b")
	w.in.Now = today
	w.settle()

	w.table("sys_user", "sys_id|email|active:BOOLEAN", "here|here@example.com|false")
	w.settle()
	w.expect("SELECT * FROM $.coverage_history",
		"2026-07-01||high|1|1", "2026-07-01|||2|0",
		"2026-07-02||high|1|1", "2026-07-02|live||1|1", "2026-07-02|||1|0",
		"2026-07-03||high|1|0", "2026-07-03|live||1|1", "2026-07-03|||1|0")
	w.expect("SELECT * FROM $.application_owner_history",
		"a||here|2026-07-01|", "b|||2026-07-01|2026-07-02", "b|led||2026-07-02|2026-07-02", "b|live||2026-07-02|")
}

func TestAHistoryOfFormat1GainsItsColumn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.table(apps, "sys_id|name|u_repository_id", "a|A|acme/a")
	w.exec("CREATE TABLE $.app_repo_mapping_history AS SELECT 'a' AS application_id, 'acme/a' AS repository_id, 'u_repository_id' AS link_source, " +
		"TIMESTAMP '2026-01-01' AS linked_at, TIMESTAMP '2026-01-02' AS valid_from, cast(NULL AS TIMESTAMP) AS valid_to")
	w.in.Shape = "0123456789abcdef"
	w.crashAt("Step 1")
	require.Equal(t, 1, w.settle().Links)
	w.expect("SELECT * FROM $.app_repo_mapping_history", "a|acme/a|u_repository_id|2026-01-01|2026-01-02||a")
}
