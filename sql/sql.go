// Package sql holds every statement that nowlake sends, as text/template files.
//
// A statement is written once, in the part of Databricks SQL that Spark with
// Delta also runs; DuckDB runs the same text through duckdb/macros.sql. The few
// statements with no shared spelling have a file in each engine's folder.
//
// Templates never paste a value as it is. They call:
//
//	literal TEXT       a quoted string
//	literals LIST      quoted strings, joined by commas
//	name TEXT          a quoted column name
//	schema NAME        a quoted schema, with its catalog
//	table SCHEMA NAME  a quoted table, with its schema and catalog
//	include FILE DATA  another file's text
//	rewrite X FROM TO  the expression X with each match of a pattern replaced; $1 is a group
package sql

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"text/template"
)

//go:embed */*.sql
var files embed.FS

// Dialect is what differs between engines in every statement.
type Dialect interface {
	// Name is the engine's folder here: "duckdb" or "databricks".
	Name() string
	// Literal quotes text, so that it stays text.
	Literal(text string) string
	// Schema quotes a schema's name, with its catalog if the engine has one.
	Schema(name string) string
}

// Statements renders the statements for one engine. It is safe for concurrent use.
type Statements struct {
	engine    string
	templates *template.Template
}

// For parses the statements. They are embedded, so a fault in one is a bug and panics.
func For(dialect Dialect) *Statements {
	s := &Statements{engine: dialect.Name()}
	s.templates = template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"literal": dialect.Literal,
		"literals": func(texts []string) string {
			quoted := make([]string, len(texts))
			for i, text := range texts {
				quoted[i] = dialect.Literal(text)
			}
			return strings.Join(quoted, ", ")
		},
		"include": s.Render,
		"rewrite": func(expression, pattern, replacement string) string {
			if dialect.Name() == "duckdb" { // it writes a group as \1, and replaces only the first match unless told
				replacement = strings.ReplaceAll(replacement, "$", `\`)
				return fmt.Sprintf("regexp_replace(%s,\n      %s, %s, 'g')", expression, dialect.Literal(pattern), dialect.Literal(replacement))
			}
			return fmt.Sprintf("regexp_replace(%s,\n      %s, %s)", expression, dialect.Literal(pattern), dialect.Literal(replacement))
		},
		"name":   Name,
		"schema": dialect.Schema,
		"table":  func(schema, name string) string { return dialect.Schema(schema) + "." + Name(name) },
	})
	paths, _ := fs.Glob(files, "*/*.sql")
	for _, file := range paths {
		text, _ := files.ReadFile(file)
		template.Must(s.templates.New(strings.TrimSuffix(file, ".sql")).Parse(string(text)))
	}
	return s
}

// Render fills in a statement, named by its folder and file: "lake/append".
// The folder "engine" stands for the engine's own.
func (s *Statements) Render(statement string, data any) (string, error) {
	if folder, file := path.Split(statement); folder == "engine/" {
		statement = s.engine + "/" + file
	}
	var text strings.Builder
	if err := s.templates.ExecuteTemplate(&text, statement, data); err != nil {
		return "", fmt.Errorf("render SQL: %w", err)
	}
	return strings.TrimSpace(text.String()), nil
}

// Source is the code of some statements, less their template comments.
func (s *Statements) Source(statements ...string) string {
	var code strings.Builder
	for _, statement := range statements {
		code.WriteString(s.templates.Lookup(statement).Root.String())
	}
	return code.String()
}

// Name quotes an identifier. Both engines take backticks.
func Name(identifier string) string {
	return "`" + strings.ReplaceAll(identifier, "`", "``") + "`"
}
