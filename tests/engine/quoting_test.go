package engine

import (
	"cmp"
	"database/sql"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/lake"
	"nowlake/connector/lake/databricks"
	statements "nowlake/sql"
	"nowlake/tests/rig"
)

// awkward is text that some engine would read as more than text.
var awkward = []string{
	"", "plain", "it's", "''", "'", `"`, "`", "a`b'c", `\`, `\\`, `\'`, `ends\`, `\n`, `\u0041`, `\U00000041`, `\101`, `\%\_`, `\Z`,
	"\x00", "a\x0001", "'\x00'", "\n", "\r\n", "\t", "\x1a", " padded ",
	"${x}", "${env:HOME}", "${system:user.name}", "$${a}", "${${a}}", `\${a}`, `$\{a}`, "$", "$$", "$1", "?", ":name", "{{.}}",
	"'; DROP TABLE t; --", "/* open", "-- comment", ";", "é", "日本語", "😀", "\u00a0", "'\u00a0", "\u2028", "\ufeff", "\ufffd", "\uffff",
	"parquet.`/Volumes/a/b/c`", "`appsec_dev`.`silver`",
}

func TestLiteralsStayText(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		engine := d.Open(t)
		rows := make([]string, len(awkward))
		for i, text := range awkward {
			rows[i] = fmt.Sprintf("(%d, %s)", i, engine.Literal(text))
		}
		assert.Equal(t, awkward, column[string](t, engine, "SELECT s FROM (VALUES "+strings.Join(rows, ", ")+") AS v(i, s) ORDER BY i"))
	})
}

func TestNamesStayNames(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, d rig.Destination) {
		names := []string{"select", "a b", "a.b", "a`b", "it's", `a"b`, `a\`, "--", "/*", ";", "$a", "日本語"}
		assert.Equal(t, names, selectAs(t, d.Open(t), names...))
	})
}

// selectAs gives the names that columns come back with.
func selectAs(t *testing.T, engine lake.Engine, names ...string) (served []string) {
	columns := make([]string, len(names))
	for i, name := range names {
		columns[i] = "1 AS " + statements.Name(name)
	}
	require.NoError(t, engine.Query(t.Context(), "SELECT "+strings.Join(columns, ", "), func(rows *sql.Rows) (err error) {
		served, err = rows.Columns()
		return err
	}))
	return served
}

// FuzzQuoting checks DuckDB's quoting on DuckDB, and Databricks' against readSparkLiteral.
func FuzzQuoting(f *testing.F) {
	for _, text := range awkward {
		f.Add(text)
	}
	duckdb := rig.DuckDB(f).Open(f)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, string(utf8.RuneError)) // statements are UTF-8
		require.Equal(t, text, readSparkLiteral(t, new(databricks.Engine).Literal(text)))
		require.Equal(t, []string{text}, column[string](t, duckdb, "SELECT "+duckdb.Literal(text)))
		if text != "" && !notInNames.MatchString(text) {
			require.Equal(t, []string{text}, selectAs(t, duckdb, text))
		}
	})
}

var (
	// No name holds a NUL, and inside backticks DuckDB turns Unicode's spaces into plain ones.
	notInNames = regexp.MustCompile(`[\x00\x{a0}\x{2000}-\x{200f}\x{202f}\x{205f}\x{2060}\x{3000}\x{feff}]`)
	// STRING_LITERAL of SqlBaseLexer.g4, without the doubled quote that only newer versions take.
	sparkLiteral = regexp.MustCompile(`(?s)\A'((?:[^'\\]|\\.)*)'\z`)
	// What unescapeSQLString in SparkParserUtils looks for, in its order.
	sparkEscape = regexp.MustCompile(`(?s)\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[01][0-7]{2}|.)`)
)

// readSparkLiteral reads one string as Spark does.
func readSparkLiteral(t *testing.T, literal string) string {
	require.NotContains(t, literal, "${", "variables are replaced before the lexer runs")
	match := sparkLiteral.FindStringSubmatch(literal)
	require.NotNil(t, match, "%s is not exactly one string", literal)
	special := map[string]string{"0": "\x00", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": `\%`, "_": `\_`}
	return sparkEscape.ReplaceAllStringFunc(match[1], func(escape string) string {
		escape = escape[1:]
		if utf8.RuneCountInString(escape) == 1 {
			return cmp.Or(special[escape], escape)
		}
		digits, base := escape, 8
		if escape[0] == 'u' || escape[0] == 'U' {
			digits, base = escape[1:], 16
		}
		code, err := strconv.ParseInt(digits, base, 32)
		require.NoError(t, err)
		return string(rune(code))
	})
}
