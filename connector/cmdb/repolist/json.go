package repolist

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"nowlake/connector/support/csvfile"
)

// listed is a repository as gh, GitHub's API or GitLab's API gives it.
type listed struct {
	ID          any    `json:"id"`
	Name        string `json:"name"`
	FullName    string `json:"full_name"`
	GitHubName  string `json:"nameWithOwner"`
	GitLabName  string `json:"path_with_namespace"`
	URL         string `json:"url"`
	HTMLURL     string `json:"html_url"`
	WebURL      string `json:"web_url"`
	SSHURL      string `json:"sshUrl"`
	Archived    bool   `json:"archived"`
	IsArchived  bool   `json:"isArchived"`
	Application string `json:"application"`
	Owner       any    `json:"owner"`
}

// entry follows the platform's ids, on which findings join: GitLab's number, and the full name on GitHub.
func (r listed) entry() Entry {
	e := Entry{
		Name: cmp.Or(r.GitHubName, r.GitLabName, r.FullName), URL: cmp.Or(r.HTMLURL, r.WebURL, r.URL, r.SSHURL),
		Archived: r.Archived || r.IsArchived, Application: csvfile.Trim(r.Application),
	}
	owner, _ := r.Owner.(map[string]any)
	login, _ := owner["login"].(string)
	if e.Name == "" && login != "" && r.Name != "" {
		e.Name = login + "/" + r.Name
	}
	e.Name = csvfile.Trim(cmp.Or(e.Name, r.Name))
	if onGitHub := r.GitHubName != "" || r.HTMLURL != "" || login != ""; onGitHub {
		return e
	}
	switch id := r.ID.(type) {
	case float64:
		e.ID = fmt.Sprintf("%.0f", id)
	case string:
		if r.FullName != "" || r.GitLabName != "" { // else it is gh's own id, which nothing else knows
			e.ID = id
		}
	}
	return e
}

// readJSON takes a list, several in a row as --paginate writes them, or one object a line.
func (l *List) readJSON(file string, text io.Reader) error {
	decoder := jsontext.NewDecoder(text)
	for {
		var err error
		switch kind := decoder.PeekKind(); {
		case kind == '[' && decoder.StackDepth() < 2 || kind == ']' || kind == 0:
			_, err = decoder.ReadToken()
		default:
			err = l.readObject(decoder)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			offset := decoder.InputOffset()
			if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				offset, err = bad.ByteOffset, fmt.Errorf("the JSON is damaged or cut short (%w); export it again", bad.Err)
			}
			return fmt.Errorf("%s, %s: %w", file, position(file, offset), err)
		}
	}
}

func (l *List) readObject(decoder *jsontext.Decoder) error {
	var repository listed
	err := json.UnmarshalDecode(decoder, &repository)
	if bad, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s is not what gh or GitLab writes there; use `gh repo list ORG --json nameWithOwner,url,isArchived`", cmp.Or(bad.JSONPointer, "the value"))
	} else if err != nil {
		return err
	}
	_, err = l.add(repository.entry())
	return err
}

// position reads the file again, as the decoder counts only bytes.
func position(file string, offset int64) string {
	line, column := 1, 1
	if opened, err := os.Open(file); err == nil {
		defer opened.Close()
		text := bufio.NewReader(io.LimitReader(csvfile.Text(opened), offset))
		for r, _, err := text.ReadRune(); err == nil; r, _, err = text.ReadRune() {
			if column++; r == '\n' {
				line, column = line+1, 1
			}
		}
	}
	return fmt.Sprintf("line %d, column %d", line, column)
}
