package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// recordings names the files of recorded rows, by table.
var recordings = map[string]string{
	"change_request": "change_request.all.json", "incident": "incident.raw.json", "problem": "problem.raw.json",
	"sys_attachment": "sys_attachment.raw.json", "cmdb_ci": "cmdb_ci.raw.json",
}

type stockColumn struct {
	Table     string `json:"name"`
	Name      string `json:"element"`
	Type      string `json:"internal_type"`
	Label     string `json:"column_label"`
	Reference string `json:"reference"`
}

// stock is the dictionary of a stock instance.
type stock struct {
	parents map[string]string
	columns map[string]map[string]stockColumn // by table and name, inherited ones included
}

func readStockFile(t *testing.T, name string, into any) {
	folder := os.Getenv("NOWLAKE_STOCK")
	if folder == "" {
		t.Skip("needs NOWLAKE_STOCK: a folder with a stock instance's dictionary and recorded rows")
	}
	text, err := os.ReadFile(filepath.Join(folder, name))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, into), name)
}

func readStock(t *testing.T) stock {
	var tables []map[string]string
	var columns []stockColumn
	readStockFile(t, "sdk_tables.json", &tables)
	readStockFile(t, "sdk_dictionary.json", &columns)
	s := stock{map[string]string{}, map[string]map[string]stockColumn{}}
	for _, table := range tables {
		s.parents[table["name"]], s.columns[table["name"]] = table["super_class"], map[string]stockColumn{}
	}
	for _, c := range columns {
		s.columns[c.Table][c.Name] = c
	}
	for table, parent := range s.parents { // the files have no grandparent with columns
		maps.Copy(s.columns[table], s.columns[parent])
	}
	return s
}

// columnsOf is what the simulator's dictionary says of a table and its ancestors. It is empty if there is no such table.
func columnsOf(sim *simulator.Instance, table string) map[string]stockColumn {
	columns := map[string]stockColumn{}
	for _, object := range sim.Visible("sys_db_object", "name="+table) {
		if parent := object["super_class"]; parent != "" {
			columns = columnsOf(sim, sim.Get("sys_db_object", parent)["name"])
		}
		for _, c := range sim.Visible("sys_dictionary", "elementISNOTEMPTY^name="+table) {
			columns[c["element"]] = stockColumn{Name: c["element"], Type: c["internal_type"], Reference: c["reference"]}
		}
	}
	return columns
}

// install creates a table and its ancestors, and adds the columns that they lack.
func (s stock) install(sim *simulator.Instance, table string) {
	parent := s.parents[table]
	if parent != "" {
		s.install(sim, parent)
	}
	if len(columnsOf(sim, table)) == 0 {
		sim.CreateTable(simulator.Table{Name: table, Parent: parent})
	}
	present := columnsOf(sim, table)
	for name, c := range s.columns[table] {
		if _, ok := present[name]; !ok {
			sim.AddColumn(table, simulator.Column{Name: name, Label: c.Label, Type: c.Type, Reference: c.Reference})
		}
	}
}

// recorded is a table's rows as raw values, without the columns that the dictionary does not have.
func (s stock) recorded(t *testing.T, table string) (rows []simulator.Row) {
	var served []map[string]any
	readStockFile(t, recordings[table], &served)
	for _, record := range served {
		values := simulator.Row{}
		for name, value := range record {
			if wrapped, ok := value.(map[string]any); ok {
				value = wrapped["value"]
			}
			if _, known := s.columns[table][name]; known {
				values[name], _ = value.(string) // null is empty
			}
		}
		rows = append(rows, values)
	}
	return rows
}

// silverTypes has the dictionary's types that are not text, as DuckDB names them.
var silverTypes = map[string]string{
	"boolean": "BOOLEAN", "integer": "BIGINT", "longint": "BIGINT", "float": "DOUBLE",
	"currency": "DECIMAL(38,10)", "price": "DECIMAL(38,10)", "percent_complete": "DECIMAL(38,10)",
	"glide_date": "DATE", "glide_date_time": "TIMESTAMP", "due_date": "TIMESTAMP",
	"glide_duration": "BIGINT", "timer": "BIGINT", "glide_list": "VARCHAR[]",
}

// inSilver is a raw value as `nowlake sql` should print it in JSON.
func inSilver(t *testing.T, internalType, raw string) any {
	if raw == "" {
		return nil
	}
	switch internalType {
	case "boolean":
		return raw == "true"
	case "integer", "longint", "float", "currency", "price", "percent_complete":
		return json.Number(raw)
	case "glide_date_time", "due_date":
		return strings.Replace(raw, " ", "T", 1) + "Z"
	case "glide_duration", "timer":
		end, err := time.Parse(time.DateTime, raw)
		require.NoError(t, err)
		return json.Number(fmt.Sprint(end.Unix()))
	case "glide_list":
		var ids []any
		for id := range strings.SplitSeq(raw, ",") {
			ids = append(ids, id)
		}
		return ids
	}
	return raw
}

func TestAStockDictionaryAndItsRowsReachSilver(t *testing.T) {
	t.Parallel()
	s := readStock(t)
	tables := slices.Sorted(maps.Keys(s.parents))
	require.Len(t, tables, 19)
	sim := simulator.New(simulator.Options{FrozenAt: noon})
	for _, table := range tables {
		s.install(sim, table)
	}
	for table := range recordings {
		for _, values := range s.recorded(t, table) {
			sim.Insert(table, values)
		}
	}
	sim.Advance(time.Hour)
	u := user.New(t, sim, rig.DuckDB(t))
	u.Settings("cmdb: false\ntables: " + strings.Join(tables, ", "))
	for _, table := range run(t, u).Tables {
		assert.Empty(t, table.Unfit, table.Table)
	}
	u.OK("verify")

	types := map[string]any{}
	for _, c := range u.Rows("SELECT table_name || '.' || column_name AS name, data_type FROM duckdb_columns() WHERE schema_name = 'silver_servicenow'") {
		types[c["name"].(string)] = c["data_type"]
	}
	for table, columns := range s.columns {
		for name, c := range columns {
			var want any = "VARCHAR"
			if typed, ok := silverTypes[c.Type]; ok {
				want = typed
			} else if c.Type == "password" {
				want = nil // never copied
			}
			assert.Equal(t, want, types[table+"."+name], "%s.%s", table, name)
		}
	}

	for table := range recordings {
		copied := map[any]row{}
		for _, r := range u.Rows("SELECT * FROM silver_servicenow." + table) {
			copied[r["sys_id"]] = r
		}
		recorded := s.recorded(t, table)
		require.Len(t, copied, len(recorded), table)
		for _, values := range recorded {
			for name, raw := range values {
				kind := s.columns[table][name].Type
				if strings.HasPrefix(kind, "journal") {
					raw = "" // an instance keeps these in sys_journal_field
				}
				assert.Equal(t, inSilver(t, kind, raw), copied[values["sys_id"]][name], "%s.%s", table, name)
			}
		}
	}
}

func TestTheSimulatorsTablesAreTheStockOnes(t *testing.T) {
	t.Parallel()
	s := readStock(t)
	sim := simulator.New(simulator.Options{})
	sim.GenerateCMDB(simulator.CMDBOptions{})
	whole := []string{"cmdb_ci", applications, "cmdb_ci_service", "sys_user", "sys_user_group"}
	for table, stockColumns := range s.columns {
		simulated := columnsOf(sim, table)
		for name, c := range simulated {
			want, known := stockColumns[name]
			// Every simulated table has a class column, and the files omit the system columns of some.
			if known || !strings.HasPrefix(name, "sys_") {
				assert.Equal(t, stockColumn{Name: want.Name, Type: want.Type, Reference: want.Reference}, c, "%s.%s", table, name)
			}
		}
		if slices.Contains(whole, table) {
			assert.Subset(t, slices.Collect(maps.Keys(simulated)), slices.Collect(maps.Keys(stockColumns)), table)
		}
	}
}
