package record

import (
	"slices"
	"time"
)

// Format is the version of what nowlake stores. A release that changes the
// meaning of State, Bronze or a topic raises it and migrates what is older.
const Format = 2

// State is all that one run of a table leaves for the next.
type State struct {
	Format int `json:"format"`

	// Instance (a host) and Table say what this is a copy of.
	Instance string `json:"instance"`
	Table    string `json:"table"`
	// Filter and Selection are the rows and the columns that the copy was made with.
	Filter    string `json:"filter,omitempty"`
	Selection string `json:"selection,omitempty"`

	Schema Schema `json:"schema"`

	// Start is where an incremental-only table began.
	Start time.Time `json:"start,omitzero"`
	// Watermark is the instance's time at the start of the last complete run,
	// less the overlap. It is zero until the first load is complete.
	Watermark time.Time `json:"watermark,omitzero"`
	// Window adds up the digests of the rows stamped since Watermark, so that
	// reading the same ones again needs no look at the lake.
	Window uint64 `json:"window,omitempty"`
	// Load is the unfinished read of whole rows, if there is one.
	Load *Load `json:"load,omitempty"`
	// Ranges cut the table by key, in order. The first starts with the table.
	Ranges []Range `json:"ranges,omitempty"`
	// SweptAt is when every key was last compared. Zero asks for a sweep now.
	SweptAt time.Time `json:"swept_at,omitzero"`
	// Sweep is the unfinished sweep, if there is one.
	Sweep *Sweep `json:"sweep,omitempty"`

	// Bronze is what Bronze held when the state was saved.
	Bronze Extent `json:"bronze"`
	// Stale says that Bronze holds other rows than Ranges and Window describe.
	Stale  bool   `json:"stale,omitempty"`
	Silver Cursor `json:"silver"`
}

// Schema is what is known of a table's columns.
type Schema struct {
	// Lineage is the table and its ancestors; empty if the dictionary is unreadable.
	Lineage []string `json:"lineage,omitempty"`
	Columns []Column `json:"columns,omitempty"`
	// Marker is the column that dates a change; empty if there is none.
	Marker string    `json:"marker,omitempty"`
	ReadAt time.Time `json:"read_at,omitzero"`
}

// Column finds a column by name, or returns nil.
func (s *Schema) Column(name string) *Column {
	if i := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &s.Columns[i]
	}
	return nil
}

// Described reports whether the dictionary has given any column a type.
func (s *Schema) Described() bool {
	return slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Type != "" })
}

// Load is a read of whole rows that survives a crash.
type Load struct {
	// Began is the start of the first attempt: changes are caught up from there.
	Began time.Time `json:"began"`
	// Only narrows the load to rows with a value in one of these new columns.
	Only []string `json:"only,omitempty"`
	// Spans are what is still to be read.
	Spans []Span `json:"spans"`
}

// Sweep is a comparison of all keys that survives a crash. It is replaced, never changed.
type Sweep struct {
	Began time.Time `json:"began"`
	// Next is the first range still to be read.
	Next int `json:"next"`
	// Absent are the stored keys not found so far. None is removed until all are known.
	Absent []string `json:"absent,omitempty"`
}

// Span is the keys above After, up to and including UpTo. An empty bound is open.
type Span struct {
	After string `json:"after,omitempty"`
	UpTo  string `json:"up_to,omitempty"`
}

// Range sums up the copy's rows from just above After to the next range's After.
type Range struct {
	After string `json:"after,omitempty"`
	// Rows and Digest describe the live rows in Bronze.
	Rows   int    `json:"rows"`
	Digest uint64 `json:"digest"`
	// Hidden is how many more the instance counts than it serves.
	Hidden int `json:"hidden,omitempty"`
	// Unsure says that the range changed while Hidden was measured.
	Unsure bool `json:"unsure,omitempty"`
	// ComparedAt is no later than the last time its content was read in full.
	ComparedAt time.Time `json:"compared_at,omitzero"`
	// Early brings the next comparison forward by thousandths of its period, so that ranges fall due in turn.
	Early int `json:"early,omitempty"`
}

// Extent measures a Bronze table.
type Extent struct {
	Seq  int64 `json:"seq"`
	Rows int64 `json:"rows"`
}

// Cursor is how far the typed table has followed Bronze.
type Cursor struct {
	Seq int64 `json:"seq"`
	// Fingerprint covers all that decides its values: the columns, their types and the casts. Labels covers its comments.
	Fingerprint string `json:"shape,omitempty"`
	Labels      string `json:"labels,omitempty"`
	// Unfit counts, by column, the values that do not fit their type. It is nil until they are counted.
	Unfit map[string]int `json:"unfit,omitzero"`
}

// Loaded reports whether the first load is complete.
func (s *State) Loaded() bool { return !s.Watermark.IsZero() }

// OweSweep makes the next run compare every key, from the first.
func (s *State) OweSweep() { s.SweptAt, s.Sweep = time.Time{}, nil }

// OwesSweep reports whether a sweep has been asked for and not finished.
func (s *State) OwesSweep() bool { return s.SweptAt.IsZero() }

// IsMassDelete reports whether so many of the rows held are gone that a lost grant is likelier than deletion.
func IsMassDelete(gone, held int) bool { return gone >= 10 && gone*4 > held }

// Rows counts the live rows of the copy.
func (s *State) Rows() (rows int) {
	for _, r := range s.Ranges {
		rows += r.Rows
	}
	return rows
}

// Hidden counts the rows that the instance counts but does not serve.
func (s *State) Hidden() (hidden int) {
	for _, r := range s.Ranges {
		hidden += r.Hidden
	}
	return hidden
}

// ComparedAt is the time since which every row has been read in full.
func (s *State) ComparedAt() time.Time {
	var oldest time.Time
	for i, r := range s.Ranges {
		if i == 0 || r.ComparedAt.Before(oldest) {
			oldest = r.ComparedAt
		}
	}
	return oldest
}

// Clone copies the state, so that a failed step can be dropped.
func (s *State) Clone() *State {
	clone := *s
	clone.Schema.Columns = slices.Clone(s.Schema.Columns)
	clone.Ranges = slices.Clone(s.Ranges)
	if s.Load != nil {
		load := *s.Load
		load.Spans = slices.Clone(load.Spans)
		clone.Load = &load
	}
	return &clone
}
