package lake

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/record"
)

type plainDialect struct{ Engine }

func (plainDialect) Name() string               { return "duckdb" }
func (plainDialect) Literal(text string) string { return text }
func (plainDialect) Schema(name string) string  { return name }

func TestTheFingerprintCoversValuesAndNotLabels(t *testing.T) {
	l := newLake(plainDialect{}, "servicenow")
	of := func(column record.Column) typedTable { return l.Table("u_item", "").typed([]record.Column{column}) }
	table := of(record.Column{Name: "a", Type: "integer", Label: "A"})
	fingerprint := table.fingerprint()

	relabelled := of(record.Column{Name: "a", Type: "longint", Label: "B"})
	assert.Equal(t, fingerprint, relabelled.fingerprint())
	assert.NotEqual(t, table.labels(), relabelled.labels())
	assert.NotEqual(t, fingerprint, of(record.Column{Name: "a", Type: "decimal"}).fingerprint())
	assert.NotEqual(t, fingerprint, of(record.Column{Name: "b", Type: "integer"}).fingerprint())

	assert.NotEqual(t, fingerprint, table.fingerprintOfFormat1())
	l.casts = "a later release's"
	assert.NotEqual(t, fingerprint, table.fingerprint(), "a fix to cast.sql rebuilds")
	assert.Equal(t, table.fingerprint(), table.fingerprintOfFormat1(), "a table of format 1 too")
}
