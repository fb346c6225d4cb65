// Package connector embeds the default settings and the default mapping.
package connector

import _ "embed" // for go:embed

// Config is config.yml: the settings that nowlake.yml is laid over.
//
//go:embed config.yml
var Config []byte

// Mapping is mapping.yml: which source field feeds which column of the CMDB model.
//
//go:embed mapping.yml
var Mapping []byte
