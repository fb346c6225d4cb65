// Package simulator is a ServiceNow instance in memory: the Table API with its
// awkward parts, and controls to change records, withdraw access and fail
// requests. It shares no code with the client, so the two cannot agree on a
// mistake.
//
// Every method is safe for concurrent use. The controls panic when they are
// given a table, column or record that does not exist, since that is a fault in
// the calling test; requests over HTTP get the instance's own error replies.
package simulator

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// Options describe an instance. The zero value is an ordinary one.
type Options struct {
	// Seed decides the generated ids and the instance's identity.
	Seed uint64

	// The integration account, to which access rules apply, and the other ways
	// to sign in as it. Each has a default.
	Username, Password     string
	ClientID, ClientSecret string
	APIKey                 string
	// The administrator reads and writes everything. Both have defaults.
	AdminUsername, AdminPassword string
	// RestrictBasicAuth answers the integration account's right password with 401.
	RestrictBasicAuth bool
	// TokenLife is how long an access token lasts; the default is 30 minutes.
	TokenLife time.Duration

	// FrozenAt stops the clock at that time, so that only Advance moves it.
	FrozenAt time.Time
	// UserZone is the zone of display values; the default is UTC.
	UserZone *time.Location
	// RawZone is the zone in which raw times are stored, served and compared;
	// the default is UTC.
	RawZone *time.Location
	// LiteralsInUserZone reads the times in a query as UserZone's.
	LiteralsInUserZone bool

	// InvalidQueryMatchesNothing is glide.invalid_query.returns_no_rows. Without
	// it, an invalid term is dropped and the rest of the query runs.
	InvalidQueryMatchesNothing bool
	// PunctuationFirst sorts punctuation before digits, in Unicode's order
	// rather than in that of its bytes.
	PunctuationFirst bool
	// MaxURL is the longest URL, in bytes, not answered with 414; the default is 8,192.
	MaxURL int
	// NoGzip sends plain bodies whatever the client accepts.
	NoGzip bool
	// Capacity makes requests take time and wait for a worker.
	Capacity Capacity
	// RequestsPerHour is a rate limit rule; zero means none.
	RequestsPerHour int

	// Port is where Start listens on 127.0.0.1; zero picks a free one.
	Port int
	// TLS makes Start serve HTTPS under a private CA.
	TLS bool
	// RequireClientCert makes a TLS server demand Server.ClientCert.
	RequireClientCert bool
}

// Instance is a simulated ServiceNow instance. It is an http.Handler.
type Instance struct {
	// Options holds the settings with their defaults filled in. Only read it.
	Options

	offset   atomic.Int64 // nanoseconds that the clock has been advanced by
	hook     atomic.Pointer[Hook]
	tokens   tokens
	load     load
	counters counters

	mu     sync.RWMutex // guards the fields below, and every table and row
	tables map[string]*table
	rules  []*rule
	random *rand.Rand
	sorted atomic.Pointer[sortedRows]
}

// New returns an instance with the system tables and no business data.
func New(o Options) *Instance {
	o.Username = cmp.Or(o.Username, "integration")
	o.Password = cmp.Or(o.Password, "simulated-password")
	o.ClientID = cmp.Or(o.ClientID, "simulated-client")
	o.ClientSecret = cmp.Or(o.ClientSecret, "simulated-client-secret")
	o.APIKey = cmp.Or(o.APIKey, "simulated-api-key")
	o.AdminUsername = cmp.Or(o.AdminUsername, "admin")
	o.AdminPassword = cmp.Or(o.AdminPassword, "simulated-admin-password")
	o.TokenLife = cmp.Or(o.TokenLife, 30*time.Minute)
	o.UserZone = cmp.Or(o.UserZone, time.UTC)
	o.RawZone = cmp.Or(o.RawZone, time.UTC)
	o.MaxURL = cmp.Or(o.MaxURL, 8192)

	s := &Instance{Options: o, tables: map[string]*table{}, random: seeded(o.Seed, "instance")}
	s.load.workers = make(chan struct{}, o.Capacity.Workers)
	s.load.sessions, s.load.queued = map[string]chan struct{}{}, map[chan struct{}]int{}
	s.installSystemTables()
	return s
}

// Now is the time on the instance's clock, which stamps, tokens and the Date
// header follow.
func (s *Instance) Now() time.Time {
	now := s.FrozenAt
	if now.IsZero() {
		now = time.Now()
	}
	return now.Add(time.Duration(s.offset.Load())).UTC()
}

// Advance moves the clock, whether it is frozen or running; d may be negative.
func (s *Instance) Advance(d time.Duration) { s.offset.Add(int64(d)) }

// Stamp writes t as a raw date-time.
func (s *Instance) Stamp(t time.Time) string { return t.In(s.RawZone).Format(time.DateTime) }

// change takes the write lock and returns the function that releases it.
func (s *Instance) change() (done func()) {
	s.mu.Lock()
	s.sorted.Store(nil)
	return s.mu.Unlock
}

// seeded gives each purpose a stream of its own, so that one seed can serve
// several generators without their ids colliding.
func seeded(seed uint64, purpose string) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed, purpose))))
}

func randomID(r *rand.Rand) string { return fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()) }

// derivedID is the sys_id of something that is known by its names.
func (s *Instance) derivedID(names ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d%q", s.Seed, names))
	return hex.EncodeToString(sum[:16])
}

func rezone(value string, from, to *time.Location) string {
	t, err := time.ParseInLocation(time.DateTime, value, from)
	if err != nil {
		return value
	}
	return t.In(to).Format(time.DateTime)
}

func misuse(format string, args ...any) {
	panic("simulator: " + fmt.Sprintf(format, args...))
}
