package owners

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"nowlake/connector/cmdb/repolist"
	"nowlake/connector/config"
	"nowlake/connector/support/csvfile"
	"nowlake/connector/support/suggest"
)

// A block of findings is held in memory while its repositories are looked up.
const (
	blockRows  = 200_000
	blockBytes = 32 << 20
)

// repositoryColumns are where scanners put the repository, best first. A plain `url` or `name` is usually the finding's own.
var repositoryColumns = slices.Concat([]string{"repository_url", "repo_url"}, repolist.NameColumns, []string{"repository_id", "project", "project_name"})

// scannedFile matches a project as Snyk names it: acme/shop:go.mod, or acme/shop(main):go.mod.
var scannedFile = regexp.MustCompile(`^\s*([^\s:@(]+/[^\s:@(]+)(?:\([^)]*\))?:[^@]+$`)

var addedColumns = []string{"application", "team", "contact", "confidence", "evidence"}

// Findings is a scanner's CSV.
type Findings struct {
	// Header is the file's, and Added the columns that each row gains.
	Header, Added []string
	// Comma is the file's delimiter.
	Comma rune

	rows   *csvfile.Reader
	column int
}

// OpenFindings reads the header. column names the repository's, or is empty for a usual one. name is for errors.
func OpenFindings(name string, file io.Reader, column string) (*Findings, error) {
	wanted := []string{column}
	if column == "" {
		wanted, column = repositoryColumns, "repository"
	}
	text := csvfile.Text(file)
	rows, err := csvfile.Open(name, text, wanted)
	if errors.Is(err, csvfile.ErrNoHeader) {
		first, _ := text.ReadString('\n') // only for the hint
		err = fmt.Errorf("%s, line 1: there is no column %s%s; name the one that holds the repository with --column",
			name, column, suggest.Nearest(column, config.SplitList(strings.ToLower(first))))
	}
	if err != nil {
		return nil, config.Invalid(err)
	}
	rows.KeepBlanks()
	f := &Findings{Header: rows.Header, Comma: rows.Comma, rows: rows, column: rows.Column(wanted...)}
	for _, added := range addedColumns {
		for rows.Column(added) >= 0 {
			added = "cmdb_" + added
		}
		f.Added = append(f.Added, added)
	}
	return f, nil
}

// Annotate visits each finding once, in order, with its added cells. It counts all findings, and those with no owner.
func (f Finder) Annotate(ctx context.Context, findings *Findings, visit func(row, added []string) error) (total, unowned int, err error) {
	for {
		block, err := findings.nextBlock()
		if err != nil || len(block) == 0 {
			return total, unowned, config.Invalid(err)
		}
		names := make([]string, len(block))
		for i, row := range block {
			names[i] = scannedFile.ReplaceAllString(row[findings.column], "$1")
		}
		answers, err := f.Find(ctx, names)
		if err != nil {
			return total, unowned, err
		}
		for i, row := range block {
			total++
			if !slices.ContainsFunc(answers[names[i]], func(a Answer) bool { return a.Owned }) {
				unowned++
			}
			if err := visit(row, addedCells(answers[names[i]])); err != nil {
				return total, unowned, err
			}
		}
	}
}

func (f *Findings) nextBlock() (block [][]string, err error) {
	for bytes := 0; bytes < blockBytes && len(block) < blockRows; {
		row, err := f.rows.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		block = append(block, row)
		for _, cell := range row {
			bytes += len(cell)
		}
	}
	return block, nil
}

// addedCells joins the values of several applications, so that no finding is counted twice.
func addedCells(answers []Answer) []string {
	values := make([][]string, len(addedColumns))
	for _, a := range answers {
		for i, value := range []string{a.Application, a.Team, a.Contact, a.Confidence, a.Evidence} {
			if value != "" && !slices.Contains(values[i], value) {
				values[i] = append(values[i], value)
			}
		}
	}
	cells := make([]string, len(values))
	for i := range values {
		cells[i] = strings.Join(values[i], "; ")
	}
	return cells
}
