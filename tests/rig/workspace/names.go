package workspace

import (
	"regexp"
	"strings"
)

// Spark has one catalog that Delta works in, so each workspace's schemas go
// there under a prefix, and statements are translated on their way.

const identifier = "(?:`(?:[^`]|``)*`|\\w+)"

// token matches what must be left alone (strings and comments), or else a name
// with the part after its dot, if any, and the words that make it a schema's.
var token = regexp.MustCompile(`(?is)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|--[^\n]*|/\*.*?\*/|` +
	`((?:CREATE|DROP)\s+SCHEMA\s+(?:IF\s+(?:NOT\s+)?EXISTS\s+)?|SHOW\s+(?:TABLES|VIEWS)\s+IN\s+)?` +
	`(` + identifier + `)(?:\.(` + identifier + `))?((?:\.` + identifier + `)*)`)

// toSpark translates a statement's schemas and volume paths.
func (w *Workspace) toSpark(statement string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	bare := func(name string) string { return strings.ToLower(strings.Trim(name, "`")) }
	return token.ReplaceAllStringFunc(statement, func(text string) string {
		if text[0] == '\'' {
			return text
		}
		parts := token.FindStringSubmatch(text)
		verb, schema, second, rest := parts[1], bare(parts[2]), parts[3], parts[4]
		switch {
		case strings.HasPrefix(second, "`/Volumes/"):
			return parts[2] + ".`" + w.root + second[1:]
		case schema == Catalog && second != "":
			schema = bare(second)
		case w.schemas[schema] && second != "": // the session starts in the catalog
			rest = "." + second + rest
		case verb == "" || second != "":
			return text
		}
		if strings.HasPrefix(strings.ToUpper(verb), "CREATE") {
			w.schemas[schema] = true
		}
		return verb + "spark_catalog.`" + w.prefix + schema + "`" + rest
	})
}

// fromSpark translates an error message back.
func (w *Workspace) fromSpark(message string) string {
	return strings.NewReplacer("spark_catalog", Catalog, w.prefix, "", w.root, "").Replace(message)
}
