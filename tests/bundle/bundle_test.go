package bundle

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/databricks/databricks-sdk-go/service/jobs"
	"github.com/robfig/cron/v3"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/rig/workspace"
	"nowlake/tests/user"
)

const jobKey = "servicenow_ingest"

var (
	targets = []string{"dev", "dev_lakeflow", "prod", "prod_lakeflow", "staging", "staging_lakeflow"}
	// variants are the bundle as it is, and with each override.
	variants = [][]string{nil, {"job_cluster.yml"}, {"continuous.yml"}}
)

func files(t *testing.T) []string {
	found := []string{filepath.Join(user.Root(), "databricks.yml")}
	for _, pattern := range []string{"resources/*.yml", "resources/overrides/*.yml"} {
		more, _ := filepath.Glob(filepath.Join(user.Root(), pattern))
		require.NotEmpty(t, more)
		found = append(found, more...)
	}
	return found
}

func eachVariant(t *testing.T, test func(t *testing.T, target string, overrides []string)) {
	for _, overrides := range variants {
		for _, target := range targets {
			t.Run(strings.Join(append([]string{target}, overrides...), "+"), func(t *testing.T) { test(t, target, overrides) })
		}
	}
}

func TestEveryTargetFitsTheBundleSchema(t *testing.T) {
	path := os.Getenv("NOWLAKE_BUNDLE_SCHEMA")
	if path == "" {
		t.Skip("needs NOWLAKE_BUNDLE_SCHEMA: a file with the output of `databricks bundle schema`")
	}
	schema, err := jsonschema.NewCompiler().Compile(path)
	require.NoError(t, err)
	eachVariant(t, func(t *testing.T, name string, overrides []string) {
		root, resolved := Read(t, overrides...), Load(t, name, "/files", overrides...).Config
		// The schema knows nothing of merging, so it is given each job whole.
		for _, target := range root["targets"].(Object) {
			delete(target.(Object), "resources")
		}
		root["resources"] = resolved["resources"]
		require.NoError(t, schema.Validate(root))

		root["resources"].(Object)["jobs"].(Object)[jobKey].(Object)["max_retries"] = 1
		assert.ErrorContains(t, schema.Validate(root), "max_retries", "the schema must catch a key in the wrong place")
	})
}

func TestSettingsAreUploadedUnderEitherEnding(t *testing.T) {
	assert.Subset(t, Read(t)["sync"].(Object)["include"], []string{"*.yml", "*.yaml"})
}

// The CLI is stricter than YAML: it refuses a mapping written in place after <<.
func TestMergeKeysTakeAliasesOnly(t *testing.T) {
	for _, file := range files(t) {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.NotRegexp(t, `<<:\s*[^\s*]`, string(text), file)
	}
}

func TestTargets(t *testing.T) {
	assert.Equal(t, targets, slices.Sorted(maps.Keys(Read(t)["targets"].(Object))))
	workflow, err := os.ReadFile(filepath.Join(user.Root(), ".github/workflows/ci.yml"))
	require.NoError(t, err)
	for _, name := range targets {
		assert.Regexp(t, `target: \[.*\b`+name+`\b`, string(workflow))
		target := Load(t, name, "/files")
		job := target.Jobs[jobKey]
		stage, lakeflow := strings.CutSuffix(name, "_lakeflow")
		assert.Equal(t, name == "dev", target.Config["default"] == true)
		assert.Contains(t, Arguments(t, job, "sync", 0, nil), "--catalog=appsec_"+stage)

		alerted := Given["alert_email"]
		if stage == "dev" {
			alerted = workspace.User
			assert.Equal(t, []string{"warehouse_id"}, target.Needs)
		} else {
			assert.Equal(t, []string{"alert_email", "service_principal", "warehouse_id"}, target.Needs)
			assert.Equal(t, "production", target.Config["mode"])
			assert.Equal(t, Object{"service_principal_name": Given["service_principal"]}, target.Config["run_as"])
		}
		assert.Equal(t, []string{alerted}, job.EmailNotifications.OnFailure)
		assert.Equal(t, []string{alerted}, job.EmailNotifications.OnDurationWarningThresholdExceeded)
		assert.Equal(t, 1, job.MaxConcurrentRuns)
		assert.Equal(t, jobs.PauseStatusUnpaused, job.Schedule.PauseStatus)
		sync := job.Tasks[0]
		assert.True(t, sync.RetryOnTimeout && sync.MaxRetries > 0, "a long load goes on in the retry")
		assert.Less(t, job.Health.Rules[0].Value, int64(sync.TimeoutSeconds), "the warning comes before the time-out")

		// Whatever else a bundle declares, it renames in development and deletes when destroyed.
		resources := target.Config["resources"].(Object)
		if !lakeflow {
			assert.Equal(t, []string{"jobs"}, slices.Sorted(maps.Keys(resources)))
			continue
		}
		assert.Equal(t, []string{"jobs", "pipelines"}, slices.Sorted(maps.Keys(resources)))
		pipeline := resources["pipelines"].(Object)["servicenow_pipeline"].(Object)
		assert.Equal(t, "servicenow_ingest", pipeline["name"])
		assert.Equal(t, false, pipeline["cascade_on_destroy"])
		assert.Equal(t, "direct", target.Config["bundle"].(Object)["engine"])
	}
}

func TestTheScheduleIsHourlyQuartz(t *testing.T) {
	expression := Load(t, "dev", "/files").Jobs[jobKey].Schedule.QuartzCronExpression
	schedule, err := cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(expression)
	require.NoError(t, err)
	fields := strings.Fields(expression)
	assert.NotEqual(t, fields[3] == "?", fields[5] == "?", "Quartz wants ? in exactly one of the two day fields")
	for at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC); at.Month() < time.March; at = at.Add(time.Hour) {
		require.Equal(t, at.Add(time.Hour), schedule.Next(at))
	}
}

func TestTasksReferToWhatIsThere(t *testing.T) {
	eachVariant(t, func(t *testing.T, name string, overrides []string) {
		for _, job := range Load(t, name, "/files", overrides...).Jobs {
			assert.NotEqual(t, job.Schedule == nil, job.Continuous == nil, "a job has one trigger")
			tasks := map[string]jobs.Task{}
			for _, task := range job.Tasks {
				tasks[task.TaskKey] = task
			}
			for _, task := range job.Tasks {
				for _, needed := range task.DependsOn {
					require.Contains(t, tasks, needed.TaskKey)
					assert.Equal(t, tasks[needed.TaskKey].ConditionTask != nil, needed.Outcome != "", "only a condition has an outcome")
				}
				if task.PythonWheelTask == nil {
					continue
				}
				assert.Positive(t, task.TimeoutSeconds)
				if task.JobClusterKey != "" {
					assert.Empty(t, task.EnvironmentKey)
					assert.Equal(t, job.JobClusters[0].JobClusterKey, task.JobClusterKey)
					assert.Equal(t, "../../dist/*.whl", task.Libraries[0].Whl)
				} else {
					assert.NotContains(t, overrides, "job_cluster.yml", task.TaskKey)
					assert.Equal(t, job.Environments[0].EnvironmentKey, task.EnvironmentKey)
					assert.Regexp(t, `^(\.\./)+dist/\*\.whl$`, job.Environments[0].Spec.Dependencies[0])
				}
			}
		}
	})
}

func TestALakeflowJobValidatesThenIngestsThenBuilds(t *testing.T) {
	after := map[string][]string{}
	for _, task := range Load(t, "dev_lakeflow", "/files").Jobs[jobKey].Tasks {
		for _, needed := range task.DependsOn {
			after[task.TaskKey] = append(after[task.TaskKey], needed.TaskKey+needed.Outcome)
		}
		if task.PipelineTask != nil {
			assert.Equal(t, task.TaskKey == "reload", task.PipelineTask.FullRefresh)
		}
		if task.ConditionTask != nil {
			assert.Equal(t, jobs.ConditionTask{Left: "{{job.parameters.hwm_reset}}", Op: jobs.ConditionTaskOpEqualTo, Right: "true"}, *task.ConditionTask)
		}
	}
	assert.Equal(t, map[string][]string{
		"hwm_reset": {"validate"}, "ingest": {"hwm_resetfalse"}, "reload": {"hwm_resettrue"}, "sync": {"ingest", "reload"},
	}, after)
}

// Each command line gets as far as the secret scope, where it finds no instance.
func TestTheBinaryAcceptsEveryTasksArguments(t *testing.T) {
	standIn := workspace.New(t)
	u := user.New(t, simulator.New(simulator.Options{}), rig.Destination{Env: standIn.Env()})
	u.Env = map[string]string{"HOME": u.Dir}
	tried := map[string]bool{}
	eachVariant(t, func(t *testing.T, name string, overrides []string) {
		for _, job := range Load(t, name, u.Dir, overrides...).Jobs {
			for _, task := range job.Tasks {
				if task.PythonWheelTask == nil {
					continue
				}
				arguments := Arguments(t, job, task.TaskKey, 1, nil)
				if line := strings.Join(arguments, " "); !tried[line] {
					tried[line] = true
					assert.Contains(t, u.Start(arguments...).Wait().Stderr, "the key servicenow_url of the secret scope mvp-connectors", line)
				}
			}
		}
	})
}

// The CLI needs a workspace even to validate, so it is given the stand-in.
func TestTheCLIValidatesEveryTarget(t *testing.T) {
	cli := os.Getenv("NOWLAKE_TEST_CLI")
	if cli == "" {
		t.Skip("needs NOWLAKE_TEST_CLI: the Databricks CLI, version 1.13.0 or later")
	}
	standIn := workspace.New(t)
	eachVariant(t, func(t *testing.T, name string, overrides []string) {
		folder := t.TempDir()
		require.NoError(t, os.CopyFS(filepath.Join(folder, "resources"), os.DirFS(filepath.Join(user.Root(), "resources"))))
		text, err := os.ReadFile(filepath.Join(user.Root(), "databricks.yml"))
		require.NoError(t, err)
		root := string(text)
		for _, override := range overrides {
			root = strings.Replace(root, "# - resources/overrides/"+override, "- resources/overrides/"+override, 1)
			require.NotEqual(t, string(text), root)
		}
		require.NoError(t, os.WriteFile(filepath.Join(folder, "databricks.yml"), []byte(root), 0o600))
		command := exec.Command(cli, "bundle", "validate", "--strict", "--target", name)
		command.Dir, command.Env = folder, append(standIn.Env(), "HOME="+folder, "PATH="+os.Getenv("PATH"))
		for _, variable := range Load(t, name, "/files", overrides...).Needs {
			command.Env = append(command.Env, "BUNDLE_VAR_"+variable+"="+Given[variable])
		}
		output, err := command.CombinedOutput()
		assert.NoError(t, err, "%s", output)
	})
}
