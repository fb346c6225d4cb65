package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/support/render"
)

// printSummary ends a run. Why a table failed is in the run's error, which follows on stderr.
func printSummary(w io.Writer, format string, summary *pipeline.Summary) error {
	if summary == nil {
		return nil
	}
	if format == render.JSON {
		return render.Document(w, summary)
	}
	rows := render.NewRows(w, render.Table, "table", "rows", "new", "changed", "removed", "hidden", "requests", "outcome")
	var notes []string
	auditRows, auditRequests, published := 0, 0, 0
	for _, t := range summary.Tables {
		if err := rows.Add(t.Table, t.Live, t.Inserted, t.Updated, t.Removed, t.Hidden, t.Requests, t.Outcome); err != nil {
			return err
		}
		notes = append(notes, tableNotes(t)...)
		auditRows, auditRequests, published = auditRows+t.AuditRows, auditRequests+t.AuditRequests, published+t.Published
	}
	if err := rows.Close(); err != nil {
		return err
	}
	fmt.Fprintln(w)
	if model := summary.Model; model != nil {
		fmt.Fprintf(w, "CMDB: %s, %s, %s to repositories", count(model.Applications, "application"), count(model.Teams, "team"), count(model.Links, "link"))
		if model.Unlinked > 0 {
			fmt.Fprintf(w, "; %d unlinked (see silver_%s.unlinked)", model.Unlinked, summary.Source)
		}
		fmt.Fprintln(w, ".")
	}
	if published > 0 {
		fmt.Fprintf(w, "Kafka: %s published.\n", count(published, "record"))
	}
	if auditRequests > 0 {
		fmt.Fprintf(w, "Audits that were due took %s more, and read %s whole.\n", count(auditRequests, "request"), count(auditRows, "row"))
	}
	for _, note := range append(notes, summary.Notes...) {
		fmt.Fprintf(w, "Note: %s.\n", render.Line(strings.TrimSuffix(note, ".")))
	}
	verdict := "Complete"
	if summary.Error != "" {
		verdict = "Not complete"
	}
	requests := ""
	if summary.Requests > 0 {
		requests = " and " + count(summary.Requests, "request")
	}
	_, err := fmt.Fprintf(w, "%s after %s%s.\n", verdict, time.Duration(summary.Seconds*float64(time.Second)).Round(100*time.Millisecond), requests)
	return err
}

func tableNotes(t *pipeline.TableReport) (notes []string) {
	if t.Outcome == lake.Skipped {
		notes = append(notes, "skipped: "+t.Message)
	}
	for _, note := range t.Notes {
		notes = append(notes, t.Table+": "+note)
	}
	var unfit []string
	for _, column := range t.UnfitColumns() {
		unfit = append(unfit, fmt.Sprintf("%s (%d)", column, t.Unfit[column]))
	}
	if len(unfit) > 0 {
		notes = append(notes, t.Table+": values that do not fit their type are NULL in Silver and whole in Bronze: "+strings.Join(unfit, ", "))
	}
	return notes
}

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
