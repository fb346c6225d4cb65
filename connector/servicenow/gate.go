package servicenow

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"nowlake/connector/support/wait"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

// gate limits the connections and the rate. Every request goes through it.
type gate struct {
	connections int
	all         *semaphore.Weighted
	// bulk queues the reads of whole rows apart, so that a small request is next in line for all.
	bulk *semaphore.Weighted
	pace *rate.Limiter

	// Until one request has signed in they go singly: repeated 401s lock an account.
	first    *semaphore.Weighted
	signedIn atomic.Bool

	mu      sync.Mutex
	resume  time.Time
	refusal error
}

func newGate(connections, perHour int) *gate {
	pace := rate.Inf
	if perHour > 0 {
		pace = rate.Every(time.Hour / time.Duration(perHour))
	}
	return &gate{
		connections: connections,
		all:         semaphore.NewWeighted(int64(connections)),
		bulk:        semaphore.NewWeighted(int64(connections)),
		first:       semaphore.NewWeighted(1),
		pace:        rate.NewLimiter(pace, 1),
	}
}

func (g *gate) keepOneFree() { g.bulk = semaphore.NewWeighted(int64(max(1, g.connections-1))) }

// enter waits for a request's turn. leave must be called when its reply is in.
func (g *gate) enter(ctx context.Context, bulk bool) (leave func(), err error) {
	var held []*semaphore.Weighted
	leave = func() {
		for _, slot := range held {
			slot.Release(1)
		}
	}
	take := func(slot *semaphore.Weighted, wanted bool) {
		if err == nil && wanted {
			if err = slot.Acquire(ctx, 1); err == nil {
				held = append(held, slot)
			}
		}
	}
	if take(g.first, !g.signedIn.Load()); g.signedIn.Load() {
		leave()
		held = nil
	}
	take(g.bulk, bulk)
	take(g.all, true)
	if err == nil {
		err = g.wait(ctx)
	}
	if err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

func (g *gate) wait(ctx context.Context) error {
	for {
		g.mu.Lock()
		pause, refusal := time.Until(g.resume), g.refusal
		g.mu.Unlock()
		if refusal != nil {
			return refusal
		}
		if pause <= 0 {
			return g.pace.Wait(ctx)
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// pause holds back every worker: the instance's limits are the account's, not one request's.
func (g *gate) pause(duration time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until := time.Now().Add(duration); until.After(g.resume) {
		g.resume = until
	}
}

// shut fails every later request at once.
func (g *gate) shut(refusal error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refusal = refusal
}
