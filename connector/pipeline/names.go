package pipeline

import "nowlake/connector/config"

// CheckNames refuses the names in the lake that a run would, for a preflight.
func CheckNames(tables []config.Table, model bool) error { return checkNames(tables, model) }
