// Package repolist reads the user's file of repositories. It only checks the
// names: what they mean is decided in sql/cmdb/names.sql, as for every other source.
package repolist

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"nowlake/connector/support/csvfile"
)

const (
	// maxFileBytes leaves room for GitLab's JSON, at about 4 KB a project. It is read as a stream.
	maxFileBytes = 2 << 30
	maxEntries   = 2_000_000
	maxCellBytes = 2000
)

// The columns and JSON keys that hold a repository's name and its URL, best first.
var (
	NameColumns = []string{"full_name", "nameWithOwner", "path_with_namespace", "repository_full_name", "repository", "repository_name", "repo", "repo_name"}
	URLColumns  = []string{"url", "html_url", "web_url", "repository_url", "repo_url", "clone_url", "git_url", "remote_url", "http_url_to_repo", "ssh_url"}
)

// Entry is one row of the file. It has a name, a URL or both. The tags are for staging it.
type Entry struct {
	ID          string `parquet:"id,plain"`
	Name        string `parquet:"name,plain"`
	URL         string `parquet:"url,plain"`
	Archived    bool   `parquet:"archived,plain"`
	Application string `parquet:"application,plain"`
}

// List is the content of a file.
type List struct {
	Entries []Entry
	// ids holds the first name that each id was given to.
	ids map[string]string
}

// Read reads CSV or JSON. No file is an empty list.
func Read(file string) (*List, error) {
	list := &List{ids: map[string]string{}}
	if file == "" {
		return list, nil
	}
	opened, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("read the repository list: %w; mend the setting `repositories`", err)
	}
	defer opened.Close()
	if info, err := opened.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the %d GiB that a repository list may be; is it the right file?", file, maxFileBytes>>30)
	}
	text := csvfile.Text(opened)
	head, err := text.Peek(text.Size())
	head = bytes.TrimSpace(head)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		err = fmt.Errorf("read the repository list: %w", err)
	case bytes.HasPrefix(head, []byte("[")) || bytes.HasPrefix(head, []byte("{")):
		err = list.readJSON(file, text)
	default:
		err = list.readCSV(file, text)
	}
	if err == nil && len(list.Entries) == 0 {
		// An export that failed leaves such a file, and taking it would end every link to a listed repository.
		err = fmt.Errorf("%s lists no repository; export it again, or remove the setting `repositories`", file)
	}
	return list, err
}

// Digest changes whenever an entry does. It is empty for an empty list.
func (l *List) Digest() string {
	if l == nil || len(l.Entries) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, e := range l.Entries {
		fmt.Fprintf(hash, "%s\x00%s\x00%s\x00%t\x00%s\x00", e.ID, e.Name, e.URL, e.Archived, e.Application)
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

// part is the part of an entry that is at fault.
type part int

const (
	idPart part = iota
	namePart
	urlPart
)

var (
	credentials = regexp.MustCompile(`(?i)(https?://)[^/\s]*@`)
	// A spreadsheet rounds a long number to this form.
	roundedNumber = regexp.MustCompile(`^[0-9][.,][0-9]+[eE][+][0-9]+$`)
	hostAlone     = regexp.MustCompile(`://[^/]*(/[^/]*/?)?$`)
)

// WithoutCredentials takes the user and the token out of a clone URL.
func WithoutCredentials(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return credentials.ReplaceAllString(text, "$1")
}

// add checks an entry. No message shows a URL, which may hold a token.
func (l *List) add(e Entry) (part, error) {
	e.Name, e.URL = WithoutCredentials(e.Name), WithoutCredentials(e.URL)
	if strings.Contains(e.Name, "://") && e.URL == "" {
		e.Name, e.URL = "", e.Name
	}
	name := strings.ToLower(e.Name + " " + e.URL)
	switch first, taken := l.ids[e.ID]; {
	case len(l.Entries) == maxEntries:
		return namePart, fmt.Errorf("a list may have at most %d repositories", maxEntries)
	case len(e.ID)+len(name)+len(e.Application) > maxCellBytes:
		return namePart, fmt.Errorf("the row is longer than %d bytes, which no repository's name is", maxCellBytes)
	case e.Name == "" && e.URL == "":
		return namePart, errors.New("the repository has no name; write its full name, such as acme/shop, or its URL")
	case strings.ContainsAny(e.Name, ",;|\r\n\t") || strings.EqualFold(strings.TrimPrefix(e.Name, "#"), "n/a"):
		return namePart, fmt.Errorf("%q is not the name of one repository; give each its own row", e.Name)
	case strings.Count(e.URL, "/") < 5 && hostAlone.MatchString(e.URL):
		return urlPart, errors.New("the URL is not that of a repository; write one such as https://github.com/acme/shop")
	case roundedNumber.MatchString(e.ID):
		return idPart, fmt.Errorf("a spreadsheet has rounded the id to %s; format the column as text, and export it again", e.ID)
	case taken && first != name:
		return idPart, fmt.Errorf("the id %s is also that of %s; give each repository its own", e.ID, strings.TrimSpace(first))
	case e.ID != "":
		l.ids[e.ID] = name
	}
	l.Entries = append(l.Entries, e)
	return 0, nil
}
