package model

import (
	"testing"

	"github.com/stretchr/testify/require"

	"nowlake/connector/cmdb"
)

// largeWorld has 20,000 applications, 200,000 repositories and 1,000,000 relationships.
// Every relationship leads to a repository, which is the most work that they can make.
func largeWorld(b *testing.B) *world {
	w := newWorld(b)
	const stamp = ", TIMESTAMP '2026-01-01' + to_seconds(i) AS sys_updated_on"
	for name, query := range map[string]string{
		apps: "md5('a' || i) AS sys_id, 'App ' || i AS name, md5('u' || i) AS owned_by, md5('g' || i % 2000) AS support_group, " +
			"10000 + i AS u_app_id, 'id-' || i AS u_repository_id" + stamp + " FROM range(20000)",
		"sys_user":       "md5('u' || i) AS sys_id, i || '@example.com' AS email, true AS active FROM range(50000)",
		"sys_user_group": "md5('g' || i) AS sys_id, 'Team ' || i AS name" + stamp + " FROM range(2000)",
		"cmdb_ci_appl":   "md5('c' || i) AS sys_id, if(i % 2 = 0, 'Acme/', '') || 'svc' || i || '-' || 10000 + i % 20000 AS name FROM range(200000)",
		"cmdb_rel_ci":    "md5('r' || i) AS sys_id, md5('a' || i // 50) AS parent, md5('c' || i % 200000) AS child" + stamp + " FROM range(1000000)",
	} {
		w.exec("CREATE TABLE $." + name + " AS SELECT " + query + " t(i)")
		w.in.Tables[name] = cmdb.Table{As: name, Columns: w.rows("SELECT column_name FROM (DESCRIBE $." + name + ")")}
	}
	w.exec("CREATE TABLE silver.repositories AS SELECT 'id-' || i AS repository_id, 'acme/svc' || i || '-' || 10000 + i % 20000 AS full_name, " +
		"TIMESTAMP '2026-01-01' AS updated_at FROM range(200000) t(i)")
	return w
}

func BenchmarkFirstBuild(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		w := largeWorld(b)
		b.StartTimer()
		report := w.build()
		require.Equal(b, 20000, report.Applications)
		require.Greater(b, report.Links, 1000000)
		b.ReportMetric(float64(report.Links), "links")
	}
}

func BenchmarkNothingChanged(b *testing.B) {
	w := largeWorld(b)
	w.build()
	for b.Loop() {
		w.build()
		require.Zero(b, w.engine.writes)
	}
}

func BenchmarkOneChange(b *testing.B) {
	w := largeWorld(b)
	w.build()
	for b.Loop() {
		w.exec("UPDATE $." + apps + " SET name = name || '+', u_repository_id = u_repository_id || '+' WHERE u_app_id = 10001")
		w.build()
		require.Equal(b, 5, w.engine.writes)
	}
}
