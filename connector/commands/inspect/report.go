// Package inspect reports on a copy without changing it: whether a run would work
// (check.go), and how the copy stands (status.go).
package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"nowlake/connector/config"
)

// Level says how much a finding matters.
type Level string

// The levels.
const (
	OK Level = "ok"
	// Warning is something optional: a run works, but lacks data, speed or certainty.
	Warning Level = "warning"
	// Blocker stops a run, or one of its tables.
	Blocker Level = "blocker"
)

// Finding is one thing that was checked. A message that is not OK includes the cure.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Message string `json:"message"`
}

// Report is the outcome of a preflight.
type Report struct {
	Ready    bool      `json:"ready"`
	Findings []Finding `json:"findings"`
	// Tables are those that could be read.
	Tables []TableSize `json:"tables"`
	// FirstLoad sums up the tables that have yet to be loaded, if there are any.
	FirstLoad *Estimate `json:"first_load,omitempty"`

	// invalid is set if a blocker is in the settings or the credentials.
	invalid bool
}

// TableSize is a table as the instance has it.
type TableSize struct {
	Table   string `json:"table"`
	Name    string `json:"name"`
	Rows    int    `json:"rows"`
	Hidden  int    `json:"rows_hidden"`
	Columns int    `json:"columns"`
	// NextRun says what a run would start with, and why.
	NextRun string `json:"next_run"`
	// FirstLoad is nil once the table has been loaded, and while it is blocked.
	FirstLoad *Estimate `json:"first_load,omitempty"`
}

// Estimate is what reading from the instance will take. Bytes are of JSON.
type Estimate struct {
	Rows    int     `json:"rows"`
	Bytes   int64   `json:"bytes"`
	Seconds float64 `json:"seconds"`
}

// NewReport starts with nothing found.
func NewReport() *Report { return &Report{Ready: true} }

func (r *Report) add(level Level, subject, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{level, subject, fmt.Sprintf(format, args...)})
}

// Block adds a blocker for each line of an error, and reports whether there was one.
func (r *Report) Block(subject string, err error) bool {
	if err == nil {
		return false
	}
	_, invalid := errors.AsType[config.Error](err)
	r.Ready, r.invalid = false, r.invalid || invalid
	for line := range strings.Lines(err.Error()) {
		// A line that ends in a colon only heads the others.
		finding := Finding{Blocker, subject, strings.TrimSpace(line)}
		if finding.Message != "" && !strings.HasSuffix(finding.Message, ":") && !slices.Contains(r.Findings, finding) {
			r.Findings = append(r.Findings, finding)
		}
	}
	return true
}

// Unchecked says what a blocker kept from being looked at.
func (r *Report) Unchecked(subject, until string) {
	r.add(Warning, subject, "not checked until %s", until)
}

// Count counts the findings of a level.
func (r *Report) Count(level Level) (count int) {
	for _, finding := range r.Findings {
		if finding.Level == level {
			count++
		}
	}
	return count
}

// Err is nil if a run can go ahead. It is config.Invalid where the run's would be.
func (r *Report) Err() error {
	if r.Ready {
		return nil
	}
	err := fmt.Errorf("%s would stop a run", english.Plural(r.Count(Blocker), "problem", ""))
	if r.invalid {
		return config.Invalid(err)
	}
	return err
}
