package simulator

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// A generator makes records with a past, and adds them all at once.
type generator struct {
	*Instance
	rand    *rand.Rand
	latest  time.Time // a midnight, so that a seed gives the same records all day
	pending map[*table][]*row
}

func (s *Instance) newGenerator(seed uint64, purpose string) *generator {
	const day = 24 * time.Hour
	return &generator{s, seeded(seed, purpose), s.Now().Truncate(day).Add(-day), map[*table][]*row{}}
}

// stamps returns when a record was made and last changed: at least a day ago,
// and within two years.
func (g *generator) stamps() (created, updated string) {
	const year = 365 * 24 * 60 * 60
	changed := g.latest.Add(-time.Duration(g.rand.IntN(year)) * time.Second)
	return g.Stamp(changed.Add(-time.Duration(g.rand.IntN(year)) * time.Second)), g.Stamp(changed)
}

// make queues a record and returns its sys_id, which it draws if values has none.
func (g *generator) make(table string, values Row) string {
	t := g.table(table)
	created, updated := g.stamps()
	if values["sys_id"] == "" {
		values["sys_id"] = randomID(g.rand)
	}
	if t.root().Stamps == AllStamps {
		values["sys_updated_on"], values["sys_mod_count"] = updated, strconv.Itoa(1+g.rand.IntN(12))
	}
	g.pending[t] = append(g.pending[t], g.newRow(t, values, created))
	return values["sys_id"]
}

func (g *generator) flush() {
	for t, rows := range g.pending {
		t.addAll(rows)
	}
	clear(g.pending)
}

// user makes the nth person of a role.
func (g *generator) user(role string, n int, active bool) string {
	return g.make("sys_user", g.userValues(role, n, active))
}

func (g *generator) userValues(role string, n int, active bool) Row {
	login := fmt.Sprintf("%s%02d", role, n)
	first, last := labelFor(role), fmt.Sprintf("%02d", n)
	return Row{
		"user_name": login, "first_name": first, "last_name": last, "name": first + " " + last,
		"email": login + "@example.com", "phone": fmt.Sprintf("555-01%02d", n%100),
		"active": strconv.FormatBool(active), "user_password": "$s$" + randomID(g.rand),
	}
}

func (g *generator) oneIn(n int) bool { return g.rand.IntN(n) == 0 }

func (g *generator) oneOf(texts ...string) string { return pick(g.rand, texts) }

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// A deck deals every card once, in the seed's order, before it deals any again,
// so that even a small CMDB has every case.
type deck[T any] struct{ cards, left []T }

func (d *deck[T]) deal(r *rand.Rand) T {
	if len(d.left) == 0 {
		d.left = slices.Clone(d.cards)
		r.Shuffle(len(d.left), func(i, j int) { d.left[i], d.left[j] = d.left[j], d.left[i] })
	}
	card := d.left[0]
	d.left = d.left[1:]
	return card
}
