package servicenow

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALoggedQueryShowsNoKey(t *testing.T) {
	for query, want := range map[string]string{
		"": "",
		"active=true^sys_id>0123456789abcdef^sys_id<=8^ORDERBYsys_id": "active=true^sys_id>0123...^sys_id<=8...^ORDERBYsys_id",
		"sys_idINabc,def^ORsys_id=ann@example.test":                   "sys_idIN(2 values)^ORsys_id=ann@...",
		"a=1^NQdocumentkeyINabc^owned_byNOT INx,y,z":                  "a=1^NQdocumentkeyIN(1 values)^owned_byNOT IN(3 values)",
		"documentkeySTARTSWITHann@example.test":                       "documentkeySTARTSWITHann@...",
	} {
		assert.Equal(t, want, withoutRowValues(query))
	}
}
