package servicenow

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"nowlake/connector/record"
)

// FuzzReadRows holds the page reader to encoding/json: a page is accepted only
// if that reads it as whole, and then with the same rows and values.
func FuzzReadRows(f *testing.F) {
	for _, seed := range []string{
		`{"result":[]}`, ` { "result" : [ { "sys_id" : "a" , "x" : "" } , {} ] } `, `null`, `[]`, ``, `{}`, `{"result":null}`, `{"result":{}}`,
		`{"result":[{"sys_id":"a"},""],"error":{"message":"Transaction cancelled"},"status":"failure"}`,
		`{"result":[{"sys_id":"a"}],"error":null}`, `{"result":[{"sys_id":"a"},{"sys_`, `{"result":[{"sys_id":"a"}]}{"error":1}`,
		`{"result":[{"sys_id":"\u0061","x":"\ud800","y":"\ud83d\ude00\u0000","z":null,"n":1.5,"b":true}]}`, "{\"result\":[{\"x\":\"\xff\"}]}",
		`{"result":[{"error":"is data here","ref":{"link":"l","value":"v"},"o":{"a":[1]}}]}`, `{"result":[],"result":[{"sys_id":"a"}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		rows, err := readRows(body, record.NewBuilder(record.Shape{}))
		var page map[string]json.RawMessage
		var served []map[string]json.RawMessage
		whole := json.Unmarshal(body, &page) == nil && page["error"] == nil && json.Unmarshal(page["result"], &served) == nil && served != nil
		for _, row := range served {
			whole = whole && row != nil
		}
		if err != nil {
			// Two results cannot be told apart by the oracle, and are refused.
			require.False(t, whole && bytes.Count(body, []byte("result")) == 1 && !bytes.Contains(body, []byte(`\u`)), "refused a whole page: %v", err)
			return
		}
		require.True(t, whole, "accepted a broken page")
		require.Len(t, rows, len(served))
		for i, row := range rows {
			var stored map[string]any
			decoder := json.NewDecoder(bytes.NewReader(row.Payload))
			decoder.UseNumber()
			require.NoError(t, decoder.Decode(&stored))
			require.Equal(t, strings.ToValidUTF8(string(row.Payload), ""), string(row.Payload))
			for name, raw := range served[i] {
				var text string
				if raw[0] == '"' && json.Unmarshal(raw, &text) == nil && !strings.HasSuffix(name, record.ServedSuffix) {
					require.Equal(t, text, stored[name])
				}
			}
		}
	})
}
