package lake

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"nowlake/connector/record"
)

// idsPerAsk keeps a statement's text far below a warehouse's limit of 16 MiB.
const idsPerAsk = 20000

// ask is one table's question for the live rows with some keys.
type ask struct {
	Bronze, As string
	IDs        []string
	Spans      []record.Span
	found      map[string]record.Version
}

// Joined is the keys as one text, if they are many and none holds a comma.
// Parsing a literal for each would take longer than finding them.
func (a *ask) Joined() string {
	const many = 2000
	if joined := strings.Join(a.IDs, ","); len(a.IDs) >= many && strings.Count(joined, ",") < len(a.IDs) {
		return joined
	}
	return ""
}

// Versions returns the live rows whose key is among ids or, in lower case, within one of the spans.
func (t *Table) Versions(ctx context.Context, ids []string, spans []record.Span) (map[string]record.Version, error) {
	found := make(map[string]record.Version, len(ids))
	var asks []*ask
	for some := range slices.Chunk(ids, idsPerAsk) {
		asks = append(asks, &ask{Bronze: t.Bronze, As: t.As, IDs: some, found: found})
	}
	if len(spans) > 0 {
		asks = append(asks, &ask{Bronze: t.Bronze, As: t.As, Spans: spans, found: found})
	}
	if t.lake.Engine.Local() && len(asks) > 0 {
		return found, t.lake.answer(ctx, asks)
	}
	return found, t.lake.asks.do(ctx, func(a *ask) int { return len(a.IDs) + 100*len(a.Spans) }, asks...)
}

func (l *Lake) answer(ctx context.Context, asks []*ask) error {
	return l.eachVersion(ctx, "lake/versions", asks, func(asker int, version record.Version) {
		asks[asker].found[version.ID] = version
	})
}

// Each visits every live row, in the order of the keys in lower case.
func (t *Table) Each(ctx context.Context, visit func(record.Version)) error {
	if !t.lake.Has(t.Bronze, t.As) {
		return nil
	}
	all := []*ask{{Bronze: t.Bronze, As: t.As, Spans: []record.Span{{}}}}
	return t.lake.eachVersion(ctx, "lake/versions_in_order", all, func(_ int, version record.Version) { visit(version) })
}

func (l *Lake) eachVersion(ctx context.Context, statement string, asks []*ask, visit func(int, record.Version)) error {
	var asker int
	var v record.Version
	return l.Each(ctx, statement, asks, func(rows *sql.Rows) error {
		err := rows.Scan(&asker, &v.ID, &v.Stamp, &v.ModCount, &v.Hash)
		if err == nil {
			visit(asker, v)
		}
		return err
	})
}

// Payloads returns the stored JSON of the live rows among ids.
func (t *Table) Payloads(ctx context.Context, ids []string) (map[string][]byte, error) {
	payloads := make(map[string][]byte, len(ids))
	for some := range slices.Chunk(ids, idsPerAsk) {
		err := t.lake.Each(ctx, "lake/payloads", ask{Bronze: t.Bronze, As: t.As, IDs: some}, func(rows *sql.Rows) error {
			var id string
			var payload []byte
			err := rows.Scan(&id, &payload)
			payloads[id] = payload
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return payloads, nil
}
