// Package exact tests the promise: that the copy is exact, whatever the instance does.
package exact

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"nowlake/connector/config"
	"nowlake/connector/extract"
	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
	"nowlake/connector/record"
	"nowlake/connector/schema"
	"nowlake/connector/schema/policy"
	"nowlake/connector/servicenow"
	"nowlake/connector/simulator"
)

const table = "u_item"

// tiny makes a table of a few dozen rows a large one.
var tiny = extract.Limits{SmallTable: 20, RangeRows: 4, KeysAtOnce: 25, BatchBytes: 4000, BatchAge: time.Hour}

// version is a row of Bronze.
type version struct {
	seq                      int64
	id, change, reason, hash string
	values                   simulator.Row
}

// A copier is a destination and the way to run on it.
type copier interface {
	run(ctx context.Context, settings *config.Config, client *servicenow.Client, request pipeline.Request) error
	bronze() []version
	// dieAt lets that many more writes through and loses the rest, as a kill would. Negative is never.
	dieAt(writes int)
}

var errKilled = errors.New("killed")

type fuse struct {
	mu     sync.Mutex
	armed  bool
	writes int
}

func (f *fuse) dieAt(writes int) { f.armed, f.writes = writes >= 0, writes }

func (f *fuse) write() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.writes--; f.armed && f.writes < 0 {
		return errKilled
	}
	return nil
}

func loadSettings(t testing.TB, yaml string) *config.Config {
	t.Helper()
	file := filepath.Join(t.TempDir(), "nowlake.yml")
	require.NoError(t, os.WriteFile(file, []byte(yaml), 0o600))
	settings, err := config.Load(file, func(string) string { return "" }, map[string]any{"servicenow.retry_wait": "1us"})
	require.NoError(t, err)
	return settings
}

func connect(t testing.TB, settings *config.Config, sim *simulator.Instance, url string) *servicenow.Client {
	t.Helper()
	client, err := servicenow.New(settings.ServiceNow, url, map[string]string{
		"USERNAME": sim.Username, "PASSWORD": sim.Password, "CLIENT_ID": sim.ClientID, "CLIENT_SECRET": sim.ClientSecret,
	})
	require.NoError(t, err)
	return client
}

// live is the newest version of each row that has not been removed.
func live(versions []version) map[string]simulator.Row {
	rows := map[string]simulator.Row{}
	for _, v := range versions {
		if rows[v.id] = v.values; v.change == "delete" {
			delete(rows, v.id)
		}
	}
	return rows
}

// requireNoDuplicates checks that every row of Bronze is a change, and is called the right one.
func requireNoDuplicates(t require.TestingT, versions []version) {
	last := map[string]version{}
	for _, v := range versions {
		before, seen := last[v.id]
		require.False(t, seen && before.seq == v.seq, "%q is twice in batch %d", v.id, v.seq)
		require.False(t, seen && before.hash == v.hash, "%q is stored twice alike, in batches %d and %d", v.id, before.seq, v.seq)
		require.Equal(t, !seen || before.change == "delete", v.change == "insert", "%q: %s after %q", v.id, v.change, before.change)
		last[v.id] = v
	}
}

// lakeCopier is the whole pipeline on a real engine.
type lakeCopier struct {
	fuse
	t       testing.TB
	engine  lake.Engine
	limits  *extract.Limits
	summary *pipeline.Summary
}

type fusedEngine struct {
	lake.Engine
	*fuse
}

func (e fusedEngine) Exec(ctx context.Context, statement string) error {
	if err := e.write(); err != nil {
		return err
	}
	return e.Engine.Exec(ctx, statement)
}

func (c *lakeCopier) open(ctx context.Context, settings *config.Config, client *servicenow.Client, readOnly bool) (*pipeline.Pipeline, error) {
	return pipeline.Open(ctx, pipeline.Options{
		Config: settings, Client: client, Engine: fusedEngine{c.engine, &c.fuse}, Limits: c.limits, ReadOnly: readOnly, MaskKey: []byte("key"),
	})
}

func (c *lakeCopier) run(ctx context.Context, settings *config.Config, client *servicenow.Client, request pipeline.Request) error {
	c.summary = nil
	p, err := c.open(ctx, settings, client, false)
	if err != nil {
		return err
	}
	c.summary, err = p.Run(ctx, request)
	return errors.Join(err, p.Close(ctx))
}

func (c *lakeCopier) each(statement string, visit func(*sql.Rows) error) {
	c.t.Helper()
	require.NoError(c.t, c.engine.Query(context.Background(), statement, func(rows *sql.Rows) error {
		for rows.Next() {
			if err := visit(rows); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (c *lakeCopier) has(schema, name string) bool {
	tables, _ := c.engine.Tables(context.Background(), schema)
	return slices.Contains(tables, name)
}

func (c *lakeCopier) bronze() (versions []version) {
	if !c.has("bronze_servicenow", table) {
		return nil
	}
	c.each("SELECT _seq, sys_id, _change, coalesce(_reason, ''), coalesce(_row_hash, ''), coalesce(_raw_payload, '{}') FROM "+
		c.engine.Schema("bronze_servicenow")+"."+table+" ORDER BY _seq", func(rows *sql.Rows) error {
		var v version
		var payload []byte
		err := rows.Scan(&v.seq, &v.id, &v.change, &v.reason, &v.hash, &payload)
		err = errors.Join(err, json.Unmarshal(payload, &v.values))
		versions = append(versions, v)
		return err
	})
	return versions
}

// silver is each typed row's u_name, by key.
func (c *lakeCopier) silver() map[string]string {
	names := map[string]string{}
	c.each("SELECT sys_id, coalesce(u_name, '') FROM "+c.engine.Schema("silver_servicenow")+"."+table, func(rows *sql.Rows) error {
		var id, name string
		err := rows.Scan(&id, &name)
		require.NotContains(c.t, names, id, "twice in Silver")
		names[id] = name
		return err
	})
	return names
}

// memoryCopier is extraction alone, on a store in memory: a hundred times as many histories a second.
type memoryCopier struct {
	fuse
	versions []version
	latest   map[string]record.Version
	limits   extract.Limits
	saved    []byte
	seq      int64
}

func (c *memoryCopier) bronze() []version { return c.versions }

func (c *memoryCopier) run(ctx context.Context, settings *config.Config, client *servicenow.Client, request pipeline.Request) error {
	state := &record.State{}
	if c.saved != nil {
		if err := json.Unmarshal(c.saved, state); err != nil {
			return err
		}
	}
	if rows := int64(len(c.versions)); rows != state.Bronze.Rows {
		state.Stale, state.Bronze = true, record.Extent{Seq: c.seq, Rows: rows}
	}
	source := extract.NewSource(client, policy.FromSettings(settings, nil))
	source.Limits = c.limits
	extractor, err := source.Table(settings.Tables[0])
	if err != nil {
		return err
	}
	pass := extract.Request{State: state, Store: c, Dictionary: schema.NewDictionary(client), Full: request.Full, AcceptLoss: len(request.AcceptLoss) > 0}
	result, err := extractor.Sync(ctx, pass)
	if err == nil && extractor.AuditDue(state, result.Began) {
		_, err = extractor.Audit(ctx, pass)
	}
	if err != nil {
		return err
	}
	return c.Save(ctx, state)
}

func (c *memoryCopier) Versions(_ context.Context, ids []string, spans []record.Span) (map[string]record.Version, error) {
	found := maps.Clone(c.latest)
	maps.DeleteFunc(found, func(id string, _ record.Version) bool {
		key := strings.ToLower(id)
		return !slices.Contains(ids, id) && !slices.ContainsFunc(spans, func(s record.Span) bool { return key > s.After && (s.UpTo == "" || key <= s.UpTo) })
	})
	return found, nil
}

func (c *memoryCopier) Each(_ context.Context, visit func(record.Version)) error {
	for _, id := range slices.SortedFunc(maps.Keys(c.latest), func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }) {
		visit(c.latest[id])
	}
	return nil
}

func (c *memoryCopier) Append(_ context.Context, changes []record.Change, _ time.Time, state *record.State) error {
	if err := c.write(); err != nil {
		return err
	}
	c.seq++
	for _, change := range changes {
		v := version{seq: c.seq, id: change.ID, change: string(change.Kind), reason: string(change.Reason), hash: change.Hash}
		if c.latest[change.ID] = change.Version; change.Kind == record.Delete {
			delete(c.latest, change.ID)
		} else if err := json.Unmarshal(change.Payload, &v.values); err != nil {
			return err
		}
		c.versions = append(c.versions, v)
	}
	state.Bronze = record.Extent{Seq: c.seq, Rows: int64(len(c.versions))}
	return nil
}

func (c *memoryCopier) Save(_ context.Context, state *record.State) (err error) {
	if err = c.write(); err == nil {
		c.saved, err = json.Marshal(state)
	}
	return err
}
