package manual

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"nowlake/connector"
	"nowlake/connector/config"
	"nowlake/tests/user"
)

var update = flag.Bool("update", false, "write docs/settings.md anew")

const settingsIntroduction = `# Settings

Each setting comes from the last of these that gives it: the defaults, ` + "`nowlake.yml`" + ` in the working folder (or the file
that ` + "`--config`" + ` names), the environment, a flag. A key's variable is its path in capitals, as in
` + "`NOWLAKE_SERVICENOW_MAX_CONNECTIONS`" + `; the keys of a table have none. [Credentials](servicenow.md#credentials) are never settings.

A list may also be one string, with commas or semicolons. A duration has a unit: ` + "`30s`, `15m`, `6h`, `7d`" + `. An unknown key is
refused, and every fault is reported at once. A file may have up to 4 MiB and 200,000 values with its aliases written out,
32 levels, and 2,000 keys in one section.

The settings and the mapping may also end in ` + "`.yaml`" + `; a folder that has both endings is refused.

The default lake, and any relative path in the file, start from the file's folder, wherever nowlake is run. If the file is a
symlink, that is the folder of its target; a mapping or a certificate may also be beside the link. nowlake stops and asks
which lake is meant if there is one beside the link, or if the default lake is absent and the working folder has one.

<!-- Generated from connector/config by: go test ./tests/manual -run Settings -update -->
`

func TestTheSettingsReferenceIsCurrent(t *testing.T) {
	values, err := config.Parse("config.yml", connector.Config)
	require.NoError(t, err)
	defaults := config.Merge(values)
	var page strings.Builder
	page.WriteString(settingsIntroduction)
	section := "?"
	for _, key := range config.Keys() {
		parent, name, nested := strings.Cut(key.Name, ".")
		if !nested {
			parent, name = "", key.Name
		}
		if key.Name == "table_defaults" {
			parent, name = "tables[]", "" // it stands just before the tables, and introduces them
		}
		if parent != section {
			section = parent
			heading := map[string]string{"": "General", "tables[]": "Each entry of `tables`"}[parent]
			if heading == "" {
				heading = "`" + parent + "`"
			}
			fmt.Fprintf(&page, "\n## %s\n\n", heading)
			if name == "" {
				fmt.Fprintf(&page, "An entry may also be a name alone. `table_defaults`: %s\n\n", strings.ToLower(key.Doc[:1])+key.Doc[1:])
			}
			page.WriteString("| Key | Default | Meaning |\n|---|---|---|\n")
		}
		if name == "" {
			continue
		}
		value := ""
		if given := defaults.Get(strings.Replace(key.Name, "tables[]", "table_defaults", 1)); given != nil {
			value = fmt.Sprintf("`%v`", given)
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", name, value, strings.NewReplacer("<", "&lt;", "*", `\*`, "|", `\|`).Replace(key.Doc))
	}
	file := filepath.Join(user.Root(), "docs", "settings.md")
	if *update {
		require.NoError(t, os.WriteFile(file, []byte(page.String()), 0o644))
	}
	written, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, page.String(), string(written), "run: go test ./tests/manual -run Settings -update")
}
