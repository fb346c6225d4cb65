// Package bundle reads the bundle as the Databricks CLI does, so that tests use the very
// arguments that a job would. Its tests check what `databricks bundle validate` does not.
package bundle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/databricks/databricks-sdk-go/service/jobs"
	"github.com/stretchr/testify/require"

	"nowlake/connector/config"
	"nowlake/tests/rig/workspace"
	"nowlake/tests/user"
)

// Object is a YAML mapping.
type Object = map[string]any

// Given are the values that a user gives to variables with no default.
var Given = map[string]string{
	"warehouse_id": workspace.WarehouseID, "node_type": "m6i.large",
	"service_principal": "00000000-0000-0000-0000-000000000001", "alert_email": "alerts@example.com",
}

// Target is the bundle as it is deployed to one target.
type Target struct {
	// Config is the whole of it, with the target's own settings merged in and references resolved.
	Config Object
	Jobs   map[string]jobs.JobSettings
	// Needs lists the variables that have no default.
	Needs []string
}

// Read merges databricks.yml, what it includes, and some files of resources/overrides.
func Read(t testing.TB, overrides ...string) Object {
	t.Helper()
	parse := func(file string) Object {
		values, err := config.ParseFile(file)
		require.NoError(t, err)
		return values
	}
	root := parse(filepath.Join(user.Root(), "databricks.yml"))
	patterns := root["include"].([]any)
	for _, name := range overrides {
		patterns = append(patterns, "resources/overrides/"+name)
	}
	for _, pattern := range patterns {
		files, _ := filepath.Glob(filepath.Join(user.Root(), pattern.(string)))
		require.NotEmpty(t, files, pattern)
		for _, file := range files {
			root = merge(root, parse(file)).(Object)
		}
	}
	return root
}

// Load resolves one target. folder stands for the place that its files are uploaded to.
func Load(t testing.TB, name, folder string, overrides ...string) Target {
	t.Helper()
	root := Read(t, overrides...)
	own, _ := root["targets"].(Object)[name].(Object)
	require.NotNil(t, own, "there is no target %s", name)
	var target Target
	known := map[string]string{
		"bundle.name": "nowlake", "bundle.target": name, "workspace.file_path": folder, "workspace.current_user.userName": workspace.User,
	}
	for variable, declared := range root["variables"].(Object) {
		value, _ := cmp.Or(own["variables"].(Object)[variable], declared.(Object)["default"]).(string)
		if value == "" {
			value, target.Needs = Given[variable], append(target.Needs, variable)
		}
		known["var."+variable] = value
	}
	for variable := range own["variables"].(Object) {
		require.Contains(t, known, "var."+variable, "target %s sets a variable that is not declared", name)
	}
	delete(root, "targets")
	delete(root, "variables")
	root = merge(root, own).(Object)
	resources := root["resources"].(Object)
	if pipelines, ok := resources["pipelines"].(Object); ok {
		for key := range pipelines {
			known["resources.pipelines."+key+".id"] = "id-of-" + key
		}
	}
	for _, job := range resources["jobs"].(Object) {
		job.(Object)["tasks"] = mergeTasks(job.(Object)["tasks"].([]any))
	}
	text, err := json.Marshal(root)
	require.NoError(t, err)
	resolved := expand(t, regexp.MustCompile(`\$\{([^}]*)\}`), string(text), known)
	var typed struct {
		Resources struct{ Jobs map[string]jobs.JobSettings }
	}
	require.NoError(t, json.Unmarshal([]byte(resolved), &target.Config))
	require.NoError(t, json.Unmarshal([]byte(resolved), &typed))
	target.Jobs = typed.Resources.Jobs
	slices.Sort(target.Needs)
	return target
}

// JobRun is the ID of every job run here.
const JobRun = "4711"

// Arguments are what a wheel task is started with, in a run with these job parameters.
func Arguments(t testing.TB, job jobs.JobSettings, taskKey string, startedMillis int64, parameters map[string]string) []string {
	t.Helper()
	known := map[string]string{"job.start_time.timestamp_ms": fmt.Sprint(startedMillis), "job.run_id": JobRun}
	for _, parameter := range job.Parameters {
		known["job.parameters."+parameter.Name] = parameter.Default
	}
	for name, value := range parameters {
		require.Contains(t, known, "job.parameters."+name)
		known["job.parameters."+name] = value
	}
	at := slices.IndexFunc(job.Tasks, func(task jobs.Task) bool { return task.TaskKey == taskKey })
	require.GreaterOrEqual(t, at, 0, "there is no task %s", taskKey)
	var arguments []string
	for _, argument := range job.Tasks[at].PythonWheelTask.Parameters {
		arguments = append(arguments, expand(t, regexp.MustCompile(`\{\{([^}]*)\}\}`), argument, known))
	}
	return arguments
}

func expand(t testing.TB, reference *regexp.Regexp, text string, known map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		value, ok := known[reference.FindStringSubmatch(found)[1]]
		require.True(t, ok, "%s refers to nothing", found)
		return expand(t, reference, value, known)
	})
}

// merge is the CLI's: mappings merge, lists are joined, and otherwise the later value wins.
func merge(under, over any) any {
	switch over := over.(type) {
	case Object:
		merged := Object{}
		if under, ok := under.(Object); ok {
			maps.Copy(merged, under)
		}
		for key, value := range over {
			merged[key] = merge(merged[key], value)
		}
		return merged
	case []any:
		under, _ := under.([]any)
		return append(append([]any{}, under...), over...)
	}
	return over
}

// mergeTasks makes one task of those with the same key.
func mergeTasks(tasks []any) (merged []any) {
	for _, task := range tasks {
		at := slices.IndexFunc(merged, func(other any) bool { return other.(Object)["task_key"] == task.(Object)["task_key"] })
		if at < 0 {
			merged = append(merged, task)
		} else {
			merged[at] = merge(merged[at], task)
		}
	}
	return merged
}
