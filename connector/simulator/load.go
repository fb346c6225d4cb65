package simulator

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Capacity is how fast an instance works, in real time whatever its clock says.
// The zero value answers every request at once.
type Capacity struct {
	// Workers is how many requests run at a time; zero means any number. Up to
	// 50 more wait, and the rest get 429.
	Workers int
	// A request holds its worker for PerRequest, and PerValue for each value served.
	PerRequest, PerValue time.Duration
}

const (
	workerQueue  = 50
	sessionQueue = 10
)

type load struct {
	workers chan struct{}

	mu       sync.Mutex
	sessions map[string]chan struct{} // only those whose cookie came back
	queued   map[chan struct{}]int    // requests that hold or await each semaphore
	hour     time.Time
	inHour   int
}

// inTurn does a request's work once its session and a worker are free.
func (x *exchange) inTurn(work func() *reply) *reply {
	arrived := time.Now()
	if cookie, err := x.http.Cookie("JSESSIONID"); err != nil {
		http.SetCookie(x.w, &http.Cookie{Name: "JSESSIONID", Value: rand.Text(), Path: "/", HttpOnly: true})
	} else {
		release := x.acquire(x.load.session(cookie.Value), sessionQueue)
		if release == nil {
			return rawJSON(http.StatusAccepted, nil)
		}
		defer release()
	}
	inSession := time.Now()
	if x.Capacity.Workers > 0 {
		release := x.acquire(x.load.workers, workerQueue)
		if release == nil {
			return failure(http.StatusTooManyRequests, "Too many requests", "The API_INT semaphore queue is full")
		}
		defer release()
	}
	started := time.Now()
	answer := work()
	x.wait(x.Capacity.PerRequest + time.Duration(answer.values)*x.Capacity.PerValue - time.Since(started))
	return answer.with("Server-Timing", fmt.Sprintf("sem_wait;dur=%d, sesh_wait;dur=%d",
		started.Sub(inSession).Milliseconds(), inSession.Sub(arrived).Milliseconds()))
}

func (l *load) session(id string) chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sessions[id] == nil {
		l.sessions[id] = make(chan struct{}, 1)
	}
	return l.sessions[id]
}

// acquire waits for a semaphore, or returns nil at once if its queue is full.
func (x *exchange) acquire(semaphore chan struct{}, queue int) (release func()) {
	join := func(n int) int {
		x.load.mu.Lock()
		defer x.load.mu.Unlock()
		x.load.queued[semaphore] += n
		return x.load.queued[semaphore]
	}
	if join(1) > cap(semaphore)+queue {
		join(-1)
		return nil
	}
	select {
	case semaphore <- struct{}{}:
		return func() {
			<-semaphore
			join(-1)
		}
	case <-x.http.Context().Done():
		join(-1)
		panic(http.ErrAbortHandler)
	}
}

// applyRateRule counts the request against the clock's hour, and returns the
// refusal if it is one too many.
func (x *exchange) applyRateRule() *reply {
	if x.RequestsPerHour == 0 || x.admin {
		return nil
	}
	x.load.mu.Lock()
	defer x.load.mu.Unlock()
	now := x.Now()
	if hour := now.Truncate(time.Hour); !hour.Equal(x.load.hour) {
		x.load.hour, x.load.inHour = hour, 0
	}
	reset := x.load.hour.Add(time.Hour)
	header := x.w.Header()
	header.Set("X-RateLimit-Limit", strconv.Itoa(x.RequestsPerHour))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
	header.Set("X-RateLimit-Rule", x.derivedID("rate limit rule"))
	if x.load.inHour++; x.load.inHour > x.RequestsPerHour {
		return rateLimited(x.RequestsPerHour, reset.Sub(now))
	}
	return nil
}

func rateLimited(perHour int, retryAfter time.Duration) *reply {
	return failure(http.StatusTooManyRequests, "Rate limit exceeded",
		fmt.Sprintf("Rate limit of %d requests per hour for Table API exceeded", perHour)).
		with("Retry-After", strconv.Itoa(int((retryAfter+time.Second-1)/time.Second)))
}
