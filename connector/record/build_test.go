package record

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func build(t *testing.T, served string, shape Shape) Row {
	t.Helper()
	row, err := NewParser([]byte(served), NewBuilder(shape)).Row()
	require.NoError(t, err)
	return row
}

func TestSameness(t *testing.T) {
	hash := build(t, `{"sys_id":"1","a":"x/y","b":"z"}`, Shape{}).Hash
	// Stored hashes and digests must mean the same in every release.
	assert.Equal(t, "d0c372205ebab445a0435a33cc56ebbc", hash)
	for _, same := range []string{
		`{"b":"z","a":"x/y","sys_id":"1"}`, `{"sys_id":"1","a":"x\/\u0079","b":"z","new":"","other":null}`,
		`{"sys_id":"1","a":{"link":"https://x","value":"x/y"},"b":"z"}`,
	} {
		assert.Equal(t, hash, build(t, same, Shape{}).Hash, same)
	}
	for _, other := range []string{`{"sys_id":"1","a":"z","b":"x/y"}`, `{"sys_id":"1","a":"x/y","b":"Z"}`, `{"sys_id":"1","a":"x/y"}`, `{"sys_id":"1","a":"x/y ","b":"z"}`} {
		assert.NotEqual(t, hash, build(t, other, Shape{}).Hash, other)
	}
	assert.Equal(t, uint64(0x472d3ca0caaeaa9a), Version{ID: "1", Stamp: "2026-07-01 12:00:00", ModCount: "3"}.Digest())
}

func TestThePayloadIsAsServedLessWhatIsShaped(t *testing.T) {
	served := `{ "sys_id":"1", "sys_updated_on":"2026-07-01 12:00:00", "sys_mod_count":"3", "ssn":"123", "mail":"a@example.com", "none":"" }`
	row := build(t, served, Shape{Marker: UpdatedColumn})
	assert.Equal(t, served, string(row.Payload))
	assert.Equal(t, Version{ID: "1", Stamp: "2026-07-01 12:00:00", ModCount: "3", Hash: row.Hash}, row.Version)

	shaped := build(t, served, Shape{MaskKey: []byte("key"), Rule: func(column string) Rule { return Rule{Drop: column == "ssn", Mask: true} }})
	assert.JSONEq(t, `{"sys_id":"1","sys_updated_on":"2026-07-01 12:00:00","sys_mod_count":"3","none":"",
		"mail":"a58174f17d84bb276f38bdb6296c740d521221a465299af8b66b54e5cc8e18bf"}`, string(shaped.Payload))
}
