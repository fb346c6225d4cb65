package erase

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"nowlake/connector/lake"
	"nowlake/connector/schema/policy"
)

// logNote is the log's name among the notes of the state table.
const logNote = "policy"

// Log records which restrictions the stored versions are known to obey.
type Log struct {
	// Limits are those that the last rows were stored under.
	Limits []policy.Limit       `json:"limits,omitempty"`
	Copies map[string]*LogEntry `json:"copies"`

	// saved is the text that the lake has.
	saved string
}

// LogEntry is one copy's part of the log. It is written before the copy's first row.
type LogEntry struct {
	Table string `json:"table"`
	// Covered names the restrictions that hold in every version.
	Covered []string `json:"covered,omitempty"`
	// Unverified is set if the copy is older than the log, so that its old versions were never checked against Covered.
	Unverified bool `json:"unverified,omitempty"`
	// PlainAfter holds, for a column whose mask came or went, the batch after which its values are plain text.
	// A real value may have the form of a mask, and a mask must not be masked again.
	PlainAfter map[string]int64 `json:"plain_after,omitempty"`
	// Masking is the rewrite that was last started. Once it is known to be done, PlainAfter moves past its batches.
	Masking *Masking `json:"masking,omitempty"`
	// Dirty says that Bronze has changed, and Silver, the CMDB tables and the old files may not have yet.
	Dirty bool `json:"dirty,omitempty"`
	// Reload is set if a change of the settings made it Dirty. The table is then read again, in case that change is undone.
	Reload   bool `json:"reload,omitempty"`
	Rewrites int  `json:"rewrites,omitempty"`
}

// Masking is a rewrite of the batches up to Through. It has happened if one of its versions has its new hash.
type Masking struct {
	Columns []string `json:"columns"`
	Through int64    `json:"through"`
	Seq     int64    `json:"seq"`
	ID      string   `json:"sys_id"`
	Hash    string   `json:"hash"`
}

func (m *Masking) witness() lake.StoredVersion {
	return lake.StoredVersion{Seq: m.Seq, ID: m.ID, Hash: m.Hash}
}

// masked notes that some columns are masked up to a batch.
func (e *LogEntry) masked(columns []string, through int64) {
	for _, column := range columns {
		e.PlainAfter[column] = max(e.PlainAfter[column], through)
	}
	e.Masking = nil
}

func readLog(text string) (*Log, error) {
	log := &Log{Copies: map[string]*LogEntry{}, saved: text}
	if text == "" {
		return log, nil
	}
	if err := json.Unmarshal([]byte(text), log); err != nil {
		return nil, fmt.Errorf("the row #%s of nowlake_state is damaged (%w); delete it, and run `nowlake erase --leftovers`", logNote, err)
	}
	return log, nil
}

func (l *Log) text() string {
	text, _ := json.Marshal(l, json.Deterministic(true)) // its keys came from JSON or were checked
	return string(text)
}
