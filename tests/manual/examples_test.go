package manual

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/cmdb"
	"nowlake/connector/config"
	"nowlake/connector/simulator"
	"nowlake/tests/rig"
	"nowlake/tests/user"
)

// pages returns the text of the README and the docs, by path.
func pages(t *testing.T) map[string]string {
	files, err := filepath.Glob(filepath.Join(user.Root(), "docs", "*.md"))
	require.NoError(t, err)
	texts := map[string]string{}
	for _, file := range append(files, filepath.Join(user.Root(), "README.md")) {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		texts[file] = string(text)
	}
	return texts
}

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	command   = regexp.MustCompile(`(?m)^(?:\$ )?(?:nowlake|go run ./cmd/nowlake) (.*?)(?: +#.*)?$`)
	settings  = regexp.MustCompile(`(?m)^echo '(.*)' > nowlake.yml$`)
	// Other suites run these: they need a broker, a workspace or a real address, or never end. Here their flags are checked.
	notRunHere = regexp.MustCompile(`^(watch|push|init|lakeflow)\b|--serve|--catalog`)
)

// Each page is followed from top to bottom, by someone who has just copied a CMDB.
func TestTheExamplesWork(t *testing.T) {
	for file, text := range pages(t) {
		blocks := codeBlock.FindAllStringSubmatch(text, -1)
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			sim := simulator.New(simulator.Options{})
			truth := sim.GenerateCMDB(simulator.CMDBOptions{Seed: 1, Applications: 8})
			u := user.New(t, sim, rig.DuckDB(t))
			u.Write("repos.csv", truth.RepositoryCSV())
			u.Write("scan.csv", "rule,repository\nweak-hash,example/billing-engine\n")
			u.Env["SERVICENOW_ADMIN_USERNAME"], u.Env["SERVICENOW_ADMIN_PASSWORD"] = sim.AdminUsername, sim.AdminPassword
			u.Env["SERVICENOW_MASK_KEY"] = "test-only-key"
			u.Env["NOWLAKE_DB"], u.Env["PATH"] = u.Destination.Flags[1], filepath.Dir(user.Binary(t))
			u.OK("run")
			for _, block := range blocks {
				switch language, code := block[1], block[2]; language {
				case "sh", "console":
					if match := settings.FindStringSubmatch(code); match != nil {
						u.Settings(match[1])
					}
					for _, match := range command.FindAllStringSubmatch(code, -1) {
						typeCommand(t, u, match[1])
					}
				case "sql":
					if !strings.HasPrefix(code, "GRANT") {
						u.OK("sql", code)
					}
				case "yaml":
					loadExample(t, u, code)
				}
			}
		})
	}
}

func typeCommand(t *testing.T, u *user.User, arguments string) {
	if notRunHere.MatchString(arguments) {
		arguments += " --help"
	}
	shell := exec.Command("/bin/sh", "-c", "nowlake "+arguments)
	shell.Dir = u.Dir
	for name, value := range u.Env {
		shell.Env = append(shell.Env, name+"="+value)
	}
	output, err := shell.CombinedOutput()
	assert.NoError(t, err, "nowlake %s\n%s", arguments, output)
}

// loadExample takes YAML for a mapping or for settings. Settings that only choose tables are run too.
func loadExample(t *testing.T, u *user.User, code string) {
	u.Write("example.yml", code)
	file := filepath.Join(u.Dir, "example.yml")
	if strings.HasPrefix(code, "applications:") || strings.HasPrefix(code, "ownership:") {
		_, err := cmdb.LoadMapping(file)
		assert.NoError(t, err, code)
		return
	}
	_, err := config.Load(file, func(string) string { return "" }, nil)
	if assert.NoError(t, err, code) && strings.HasPrefix(code, "tables:") && !strings.Contains(code, "kafka") {
		u.OK("run", "--config", file)
	}
}

var (
	link      = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
	testName  = regexp.MustCompile("`((?:Test|Fuzz)[A-Z]\\w+)`")
)

func TestLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for file, text := range texts {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target := file
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(file), match[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, file)
			assert.True(t, match[2] == "" || slices.ContainsFunc(heading.FindAllStringSubmatch(texts[target], -1), func(h []string) bool {
				return strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == match[2]
			}), "%s links to %s", file, match[0])
		}
	}
}

func TestTheTestsThatTheDocsNameExist(t *testing.T) {
	var source strings.Builder
	for _, pattern := range []string{"tests/*/*_test.go", "connector/*/*_test.go"} {
		files, err := filepath.Glob(filepath.Join(user.Root(), pattern))
		require.NoError(t, err)
		for _, file := range files {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			source.Write(text)
		}
	}
	for file, text := range pages(t) {
		for _, match := range testName.FindAllStringSubmatch(text, -1) {
			assert.True(t, strings.Contains(source.String(), fmt.Sprintf("func %s(", match[1])), "%s names %s", file, match[1])
		}
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	u := user.New(t, simulator.New(simulator.Options{}), rig.Destination{})
	listed := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(u.OK("--help"), -1)
	require.Greater(t, len(listed), 10)
	for _, match := range listed {
		if name := match[1]; name != "help" && name != "completion" {
			assert.Contains(t, u.OK(name, "--help"), "Examples:", name)
		}
	}
	assert.Contains(t, u.OK("__complete", "sql", "--format", ""), "csv")
}
