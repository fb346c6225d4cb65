// Package record holds the values that travel between ServiceNow and the lake:
// rows, changes, columns and each table's state. It imports nothing of ours.
package record

import (
	"time"

	"github.com/zeebo/xxh3"
)

// The system columns by which nowlake keeps a copy exact.
const (
	KeyColumn      = "sys_id"
	UpdatedColumn  = "sys_updated_on"
	CreatedColumn  = "sys_created_on"
	ModCountColumn = "sys_mod_count"
)

// TimeLayout is how ServiceNow writes a date and time.
const TimeLayout = time.DateTime

// Version tells one state of a record from another.
type Version struct {
	ID string
	// Stamp is the marker column as served; it may be empty.
	Stamp string
	// ModCount tells apart two edits within one second.
	ModCount string
	// Hash covers the content. It is empty if only keys and stamps were read.
	Hash string
}

// SameStamps reports whether two versions look alike without reading their content.
func (v Version) SameStamps(other Version) bool {
	return v.Stamp == other.Stamp && v.ModCount == other.ModCount
}

// Digest hashes the key and stamps. Digests are added up to describe a set of rows.
func (v Version) Digest() uint64 {
	return xxh3.HashStringSeed(v.ID, xxh3.HashStringSeed(v.Stamp, xxh3.HashString(v.ModCount)))
}

// Row is a record as it will be stored.
type Row struct {
	Version
	// Created is sys_created_on as served.
	Created string
	// Payload is one flat JSON object.
	Payload []byte
}

// Kind is what happened to a record.
type Kind string

// The values of Bronze's _change.
const (
	Insert Kind = "insert"
	Update Kind = "update"
	Delete Kind = "delete"
)

// Reason is why a record left the copy.
type Reason string

// The values of Bronze's _reason.
const (
	Deleted    Reason = "deleted"     // sys_audit_delete names it
	Archived   Reason = "archived"    // it is in the table's archive
	LeftFilter Reason = "left_filter" // it exists, but no longer matches the filter
	Gone       Reason = "gone"        // deleted without a log, or hidden from the account

	ErasedOnRequest Reason = "erased"
)

// Change is one row of Bronze. A removal has no payload, and its Stamp is when
// the instance logged it, if it did.
type Change struct {
	Row
	Kind   Kind
	Reason Reason
}

// Column describes a field of a table.
type Column struct {
	Name string `json:"name"`
	// Type is the dictionary's internal_type; empty if the dictionary did not say.
	Type      string `json:"type,omitempty"`
	Label     string `json:"label,omitempty"`
	Reference string `json:"reference,omitempty"`
	Choice    bool   `json:"choice,omitempty"`
	// From is the ancestor that the column is inherited from, if it is.
	From string `json:"from,omitempty"`
	// Display is set for the column that a reference to the table shows.
	Display bool `json:"display,omitempty"`
	// Via lists, for a path, the table that each hop leads to.
	Via []string `json:"via,omitempty"`

	// Served is set once a stored row has had the column, and Valued once it was not empty.
	Served bool `json:"served,omitempty"`
	Valued bool `json:"valued,omitempty"`
}

// HasLabel reports whether the dictionary says that the column's display value is more than its value.
func (c Column) HasLabel() bool {
	return c.Choice || c.Reference != "" || c.Type == "glide_list" || c.Type == "sys_class_name"
}

// Search picks payloads by their JSON text. Both parts are regular expressions that RE2 and Java read alike.
type Search struct {
	Has string
	// HasNot may be empty.
	HasNot string
}
