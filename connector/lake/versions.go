package lake

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"nowlake/connector/record"
)

// idsPerQuery keeps a statement's text far below a warehouse's limit of 16 MiB.
const idsPerQuery = 20000

// keyQuery asks for one table's live rows with some keys.
type keyQuery struct {
	Bronze, As string
	IDs        []string
	Spans      []record.Span
	found      map[string]record.Version
}

// Joined is the keys as one text, if they are many and none holds a comma.
// Parsing a literal for each would take longer than finding them.
func (q *keyQuery) Joined() string {
	const many = 2000
	if joined := strings.Join(q.IDs, ","); len(q.IDs) >= many && strings.Count(joined, ",") < len(q.IDs) {
		return joined
	}
	return ""
}

// Versions returns the live rows whose key is among ids or, in lower case, within one of the spans.
func (t *Table) Versions(ctx context.Context, ids []string, spans []record.Span) (map[string]record.Version, error) {
	found := make(map[string]record.Version, len(ids))
	var queries []*keyQuery
	for some := range slices.Chunk(ids, idsPerQuery) {
		queries = append(queries, &keyQuery{Bronze: t.Bronze, As: t.As, IDs: some, found: found})
	}
	if len(spans) > 0 {
		queries = append(queries, &keyQuery{Bronze: t.Bronze, As: t.As, Spans: spans, found: found})
	}
	if t.lake.Engine.Local() && len(queries) > 0 {
		return found, t.lake.runKeyQueries(ctx, queries)
	}
	return found, t.lake.keyQueries.do(ctx, func(q *keyQuery) int { return len(q.IDs) + 100*len(q.Spans) }, queries...)
}

func (l *Lake) runKeyQueries(ctx context.Context, queries []*keyQuery) error {
	return l.eachVersion(ctx, "lake/versions", queries, func(query int, version record.Version) {
		queries[query].found[version.ID] = version
	})
}

// Each visits every live row, in the order of the keys in lower case.
func (t *Table) Each(ctx context.Context, visit func(record.Version)) error {
	if !t.lake.Has(t.Bronze, t.As) {
		return nil
	}
	all := []*keyQuery{{Bronze: t.Bronze, As: t.As, Spans: []record.Span{{}}}}
	return t.lake.eachVersion(ctx, "lake/versions_in_order", all, func(_ int, version record.Version) { visit(version) })
}

func (l *Lake) eachVersion(ctx context.Context, statement string, queries []*keyQuery, visit func(int, record.Version)) error {
	var query int
	var v record.Version
	return l.Each(ctx, statement, queries, func(rows *sql.Rows) error {
		err := rows.Scan(&query, &v.ID, &v.Stamp, &v.ModCount, &v.Hash)
		if err == nil {
			visit(query, v)
		}
		return err
	})
}

// Payloads returns the stored JSON of the live rows among ids.
func (t *Table) Payloads(ctx context.Context, ids []string) (map[string][]byte, error) {
	payloads := make(map[string][]byte, len(ids))
	for some := range slices.Chunk(ids, idsPerQuery) {
		err := t.lake.Each(ctx, "lake/payloads", keyQuery{Bronze: t.Bronze, As: t.As, IDs: some}, func(rows *sql.Rows) error {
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
