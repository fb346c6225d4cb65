package benchmark

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
)

// BenchmarkCommands times every command that reads, on tables of several shapes.
func BenchmarkCommands(b *testing.B) {
	report := newReport(b, "input")
	for _, size := range [][2]int{{100, 10}, {500_000, 10}, {20_000, 400}} {
		shape := wide(size[0])
		shape.Columns = size[1]
		u := newUser(b, instance(simulator.Capacity{}, shape), rig.DuckDB(b), "tables: "+table)
		for _, command := range []string{"check", "run", "verify", "status", "query u_wide -o rows.csv", "query u_wide -o rows.parquet", "erase u_wide --column u_name_1"} {
			report.add(command, nowlake(b, u, strings.Fields(command)...), "%d rows of %d columns", size[0], size[1])
		}
		_ = os.Remove(u.Destination.Flags[1]) // it is large, and would go only with the last
	}

	var tables []simulator.WideTable
	for i := range 3000 {
		tables = append(tables, simulator.WideTable{Name: fmt.Sprintf("u_t%04d", i), Seed: uint64(i), Rows: 20, Columns: 20})
	}
	u := newUser(b, instance(simulator.Capacity{}, tables...), rig.DuckDB(b), "tables: [u_t00*, u_t01*, u_t020*, u_t021*, u_t022*, u_t023*, u_t024*]")
	for _, command := range []string{"version", "tables", "diagram -o all.svg", "check", "run", "run", "status"} {
		report.add(command, nowlake(b, u, strings.Fields(command)...), "250 of 3,000 small tables")
	}
}
