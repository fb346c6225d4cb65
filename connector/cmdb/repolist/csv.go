package repolist

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"nowlake/connector/support/csvfile"
)

// "name" comes last, as an export may have the bare name there and the full one beside it.
var csvNameColumns = append(slices.Clone(NameColumns), "name")

var truths = map[string]bool{
	"true": true, "yes": true, "y": true, "t": true, "1": true, "x": true, "archived": true,
	"false": false, "no": false, "n": false, "f": false, "0": false, "-": false, "": false, "null": false, "active": false,
}

var (
	// bareList matches the first line of a file of names or URLs alone.
	bareList = regexp.MustCompile(`^\s*"?[^\s,;|"]+/[^\s,;|"]+"? *(\r?\n|$)`)
	// wholeNumber matches an id as a spreadsheet may show it: 1,234 or 1234.0.
	wholeNumber = regexp.MustCompile(`^([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:[.]0+)?$`)
)

func (l *List) readCSV(file string, text *bufio.Reader) error {
	if head, _ := text.Peek(text.Size()); bareList.Match(head) { // Read has seen any fault of the file
		return l.readLines(file, text)
	}
	rows, err := csvfile.Open(file, text, slices.Concat(csvNameColumns, URLColumns))
	if errors.Is(err, csvfile.ErrNoHeader) {
		return fmt.Errorf("%s, line 1, column 1: there is no column full_name or url; start the file with a header such as full_name,id,archived,application", file)
	} else if err != nil {
		return err
	}
	id, name, url := rows.Column("repository_id", "repo_id", "id"), rows.Column(csvNameColumns...), rows.Column(URLColumns...)
	archived := rows.Column("archived", "is_archived")
	application := rows.Column("application", "business_application", "application_number", "application_name", "app")
	organization := rows.Column("organization", "organisation", "org", "namespace", "workspace")
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		cell := func(column int) string {
			if column < 0 {
				return ""
			}
			return csvfile.Trim(row[column])
		}
		entry := Entry{ID: cell(id), Name: cell(name), URL: cell(url), Application: cell(application)}
		if number := wholeNumber.FindStringSubmatch(entry.ID); number != nil {
			entry.ID = strings.ReplaceAll(number[1], ",", "")
		}
		if entry.Name != "" && entry.URL == "" && !strings.Contains(entry.Name, "/") && cell(organization) != "" {
			entry.Name = cell(organization) + "/" + entry.Name
		}
		var known bool
		if entry.Archived, known = truths[strings.ToLower(cell(archived))]; !known {
			return rows.Fault(archived, "%.40q is neither true nor false; write one of those, or nothing", cell(archived))
		}
		if at, err := l.add(entry); err != nil {
			column := map[part]int{idPart: id, namePart: name, urlPart: url}[at]
			if column < 0 {
				column = max(name, url) // the one that the file has
			}
			return rows.Fault(column, "%s", err)
		}
	}
}

func (l *List) readLines(file string, text io.Reader) error {
	lines := bufio.NewScanner(text)
	line := 1
	for ; lines.Scan(); line++ {
		name := strings.Trim(csvfile.Trim(strings.ToValidUTF8(lines.Text(), "\t")), `"`)
		if name == "" {
			continue
		}
		if _, err := l.add(Entry{Name: name}); err != nil {
			return fmt.Errorf("%s, line %d, column 1: %w", file, line, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s, line %d, column 1: %w", file, line, err)
	}
	return nil
}
