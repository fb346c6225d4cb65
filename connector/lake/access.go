package lake

import "context"

// Guarded is an engine on which an account may lack rights.
type Guarded interface {
	// CheckAccess finds out, without using them, whether the account has the rights that a run needs.
	CheckAccess(ctx context.Context, needs Needs) []Access
}

// Needs is what a run touches. Whatever is absent it creates.
type Needs struct {
	Names
	SecretScope string
	// Written and Read are tables of SharedSchema.
	Written, Read []string
}

// OwnTable is the table of Bronze that stands for all that earlier runs made there.
func (Needs) OwnTable() string { return stateTable }

// Access is how the account stands with one object.
type Access struct {
	Object string
	// Fault says what is wrong and what cures it; it is nil if all is well.
	Fault error
	// Blocks is set if a run is sure to fail by the fault.
	Blocks bool
	// Absent is set if a run would create the object.
	Absent bool
}
