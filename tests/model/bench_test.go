package model

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"nowlake/connector/cmdb"
)

// largeWorld has 20,000 applications, 200,000 repositories and 1,000,000 relationships, all of which a walk meets.
// Half of the repositories are in DevOps, by URL. The others are named by components, one or two steps below a service.
func largeWorld(b *testing.B) *world {
	w := newWorld(b)
	const stamp = ", TIMESTAMP '2026-01-01' + to_seconds(i) AS sys_updated_on"
	for name, query := range map[string]string{
		apps: "md5('a' || i) AS sys_id, 'App ' || i AS name, md5('u' || i) AS owned_by, md5('g' || i % 2000) AS support_group, " +
			"10000 + i AS u_app_id" + stamp + " FROM range(20000)",
		"sys_user":        "md5('u' || i) AS sys_id, i || '@example.com' AS email, true AS active FROM range(50000)",
		"sys_user_group":  "md5('g' || i) AS sys_id, 'Team ' || i AS name, md5('g' || i // 10) AS parent" + stamp + " FROM range(2000)",
		"cmdb_rel_type":   "'t' || i AS sys_id, ['Consumes::Consumed by', 'Depends on::Used by'][i + 1] AS name FROM range(2)",
		"cmdb_ci_service": "md5('s' || i) AS sys_id, 'Service ' || i AS name FROM range(40000)",
		"cmdb_ci_appl": "md5('c' || i) AS sys_id, if(i < 100000, if(i % 2 = 0, 'Acme/', '') || 'svc' || i || '-' || 10000 + i % 20000, 'nginx@host' || i) AS name, " +
			"if(i < 100000, NULL, 'ServiceNow') AS discovery_source FROM range(300000)",
		"sn_devops_app": "md5('d' || i) AS sys_id, 'Pipeline ' || i AS name, md5('a' || i) AS business_app" + stamp + " FROM range(20000)",
		"sn_devops_repository": "md5('p' || i) AS sys_id, 'svc' || i AS name, 'https://github.com/acme/svc' || i || '-' || 10000 + i % 20000 || '.git' AS repository_url, " +
			"md5('d' || i % 20000) AS app" + stamp + " FROM range(100000, 200000)",
		"cmdb_rel_ci": `md5('r' || i) AS sys_id, if(i < 40000, 't0', 't1') AS type,
			md5(CASE WHEN i < 40000 THEN 'a' || i % 20000 WHEN i < 120000 THEN 's' || i % 40000 WHEN i < 340000 THEN 'c' || i % 80000
				WHEN i < 700000 THEN 'c' || i % 300000 ELSE 'h' || i % 100000 END) AS parent,
			md5(CASE WHEN i < 40000 THEN 's' || i WHEN i < 340000 THEN 'c' || i - 40000 WHEN i < 700000 THEN 'h' || i % 100000 ELSE 'n' || i END) AS child` +
			stamp + " FROM range(1000000)",
	} {
		w.exec("CREATE TABLE $." + name + " AS SELECT " + query + " t(i)")
		w.in.Tables[name] = cmdb.Table{As: name, Columns: w.rows("SELECT column_name FROM (DESCRIBE $." + name + ")")}
	}
	var list strings.Builder
	list.WriteString("id,url\n")
	for i := range 200000 {
		fmt.Fprintf(&list, "%d,https://github.com/acme/svc%[1]d-%d\n", i, 10000+i%20000)
	}
	w.list(list.String())
	return w
}

func BenchmarkFirstBuild(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		w := largeWorld(b)
		b.StartTimer()
		report := w.build()
		require.Equal(b, []int{20000, 200000}, []int{report.Applications, report.Links})
	}
}

func BenchmarkNothingChanged(b *testing.B) {
	w := largeWorld(b)
	today := w.in.Now
	w.build()
	for b.Loop() {
		w.in.Now = today
		w.build()
		require.Zero(b, w.engine.writes)
	}
}

func BenchmarkOneChange(b *testing.B) {
	w := largeWorld(b)
	w.build()
	for b.Loop() {
		w.exec("UPDATE $." + apps + " SET name = name || '+' WHERE u_app_id = 10001")
		require.Equal(b, 200000, w.build().Links)
		require.NotZero(b, w.engine.writes)
	}
}
