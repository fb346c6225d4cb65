package extract

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"nowlake/connector/config"
	"nowlake/connector/record"
)

var now = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

// situation is a large table that was exact an hour ago.
type situation struct {
	record.State
	Facts
	config.Table
}

func newSituation() *situation {
	earlier := now.Add(-time.Hour)
	return &situation{
		State: record.State{
			Schema: record.Schema{Marker: record.UpdatedColumn}, Watermark: earlier, SweptAt: earlier,
			Ranges: []record.Range{{Rows: 30000, ComparedAt: earlier}, {After: "8", Rows: 20000, ComparedAt: earlier}},
		},
		Facts: Facts{Now: now, Count: 50000},
		Table: config.Table{SweepEvery: 24 * time.Hour, CompareEvery: 7 * 24 * time.Hour},
	}
}

func (s *situation) plan() Plan { return NewPlan(&s.State, s.Facts, s.Table, DefaultLimits) }

func TestPlan(t *testing.T) {
	unfinished := func(s *situation) {
		s.Load = &record.Load{Began: now.Add(-time.Hour), Spans: []record.Span{{After: "c"}}}
	}
	for name, c := range map[string]struct {
		change func(*situation)
		action Action
		reason string
	}{
		"nothing special":     {func(*situation) {}, Window, "exact up to its watermark"},
		"first run":           {func(s *situation) { s.State = record.State{} }, Load, "not been loaded"},
		"both sides empty":    {func(s *situation) { s.State, s.Count = record.State{}, 0 }, Count, "neither"},
		"--full":              {func(s *situation) { s.Full = true }, Load, "asked for"},
		"Bronze dropped":      {func(s *situation) { s.BronzeLost = true }, Load, "dropped"},
		"a column has values": {func(s *situation) { s.Drift.Reload = "the column a is new" }, Load, "the column a is new"},
		"a column is empty":   {func(s *situation) { s.Drift.Backfill = []string{"a"} }, Load, "new columns a"},
		"no marker":           {func(s *situation) { s.Schema.Marker = "" }, Load, "no column dates"},
		"unfinished load":     {unfinished, Load, "not finished"},
		"new filter, in a load": {func(s *situation) {
			unfinished(s)
			s.FilterChanged = true
		}, Load, "filter has changed"},
		"a flood":                {func(s *situation) { s.Count = 110001 }, Load, "so many rows"},
		"nearly a flood":         {func(s *situation) { s.Count = 110000 }, Window, ""},
		"many hidden rows":       {func(s *situation) { s.Count, s.Ranges[0].Hidden = 200000, 150000 }, Window, ""},
		"new filter":             {func(s *situation) { s.FilterChanged = true }, Sweep, "filter has changed"},
		"new address":            {func(s *situation) { s.Moved = true }, Sweep, "new address"},
		"no row is served":       {func(s *situation) { s.SampleEmpty = true }, Sweep, "serves no row"},
		"small":                  {func(s *situation) { s.Ranges, s.Count = []record.Range{{Rows: 10000}}, 10000 }, Sweep, "small"},
		"the marker fails":       {func(s *situation) { s.Replanning, s.MarkerFails = true, true }, Sweep, "no column can be asked"},
		"the clock went back":    {func(s *situation) { s.Now = s.Watermark }, Sweep, "clock has gone back"},
		"a sweep is owed":        {func(s *situation) { s.OweSweep() }, Sweep, "left a sweep"},
		"a snapshot":             {func(s *situation) { s.Mode = config.ModeSnapshot }, Nothing, "snapshot"},
		"a snapshot, new filter": {func(s *situation) { s.Mode, s.FilterChanged = config.ModeSnapshot, true }, Load, "filter has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSituation()
			c.change(s)
			before := s.Clone()
			plan := s.plan()
			assert.Equal(t, c.action, plan.Action)
			assert.Contains(t, plan.Reason, c.reason)
			assert.Equal(t, before, &s.State, "planning changes nothing")
		})
	}
}

func TestChangesAreFollowedFromTheStartOfAnUnfinishedLoad(t *testing.T) {
	s := newSituation()
	s.Load = &record.Load{Began: now.Add(-30 * time.Minute)}
	plan := s.plan()
	assert.Same(t, s.Load, plan.Load)
	assert.Equal(t, now.Add(-30*time.Minute-Overlap), plan.Since)

	s.Load.Only = []string{"a"}
	assert.Equal(t, s.Watermark, s.plan().Since, "a load of some rows covers no other change")
}

func TestAnUnfinishedSweepIsFinishedBesideTheWindow(t *testing.T) {
	s := newSituation()
	s.SweptAt, s.Sweep = time.Time{}, &record.Sweep{Next: 1}
	plan := s.plan()
	assert.Equal(t, Window, plan.Action)
	assert.True(t, plan.FinishSweep)
}

func TestOnlyAReloadOwesASweep(t *testing.T) {
	first, again := newSituation(), newSituation()
	first.State, again.Full = record.State{}, true
	for s, owes := range map[*situation]bool{first: false, again: true} {
		s.plan().begin(&s.State)
		assert.NotNil(t, s.Load)
		assert.Equal(t, owes, s.OwesSweep())
	}
}

func TestAuditPlan(t *testing.T) {
	s := newSituation()
	s.Ranges[1].Early = 500
	after := func(hours time.Duration) AuditPlan {
		return NewAuditPlan(&s.State, s.Table, s.SweptAt.Add(hours*time.Hour))
	}
	assert.True(t, after(22).IsEmpty())
	assert.Equal(t, AuditPlan{Sweep: true}, after(23), "a daily run that is a little early still sweeps")
	assert.Equal(t, []int{1}, after(3*24).Ranges)
	assert.Equal(t, []int{0, 1}, after(6*24).Ranges)
	assert.Equal(t, AuditPlan{Sweep: true, Ranges: []int{0, 1}}, after(-1), "the clock has gone back")
	s.Mode = config.ModeSnapshot
	assert.True(t, after(6*24).IsEmpty())
}
