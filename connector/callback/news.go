package callback

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"nowlake/connector/config"
	"nowlake/connector/lake"
	"nowlake/connector/pipeline"
)

// urlOf finds a table's callback_url: in its own entry, or else in the first pattern that matches it.
func urlOf(entries []config.Table, as string) string {
	if i := slices.IndexFunc(entries, func(entry config.Table) bool { return entry.As == as }); i >= 0 {
		return entries[i].CallbackURL
	}
	for _, entry := range entries {
		if matches, _ := path.Match(entry.Name, as); matches {
			return entry.CallbackURL
		}
	}
	return ""
}

// endings are a command's last events for one receiver: one for each run, or else one for its failure.
func (s *Sender) endings(r *receiver, command Command, failure error) (events []*event) {
	if len(s.kept) == 0 && failure != nil {
		return []*event{newEvent(command, &pipeline.Summary{Source: s.settings.Source, Error: failure.Error()})}
	}
	for i, kept := range s.kept {
		summary := *kept
		if r.wants != nil {
			// It hears how its own tables fared, whatever became of the others.
			summary.Tables = slices.DeleteFunc(slices.Clone(summary.Tables), func(report *pipeline.TableReport) bool { return !r.wants(report.Table) })
			summary.Model, summary.Notes, summary.Error = nil, nil, failures(summary.Tables)
		} else if failure != nil && i == len(s.kept)-1 {
			summary.Error = failure.Error()
		}
		if len(summary.Tables) > 0 {
			events = append(events, newEvent(command, &summary))
		}
	}
	return events
}

func failures(reports []*pipeline.TableReport) string {
	var lines []string
	for _, report := range reports {
		if report.Outcome == lake.Failed {
			lines = append(lines, report.Table+": "+report.Message)
		}
	}
	return strings.Join(lines, "\n")
}

// Tell queues the news of one table of a watch. It never waits for a receiver.
func (s *Sender) Tell(report pipeline.TableReport) {
	for _, r := range s.receivers {
		if r.wants == nil || r.wants(report.Table) {
			r.queue(s.settings.Source, func(unsent *pipeline.Summary) {
				unsent.Run = report.Run
				if i := slices.IndexFunc(unsent.Tables, func(t *pipeline.TableReport) bool { return t.Table == report.Table }); i >= 0 {
					unsent.Tables[i].Merge(&report)
				} else {
					unsent.Tables = append(unsent.Tables, new(report))
				}
			})
		}
	}
}

// Alarm queues a failure of a watch that is no one table's.
func (s *Sender) Alarm(failure error) {
	for _, r := range s.receivers {
		if r.wants == nil {
			r.queue(s.settings.Source, func(unsent *pipeline.Summary) { unsent.Error = failure.Error() })
		}
	}
}

func (r *receiver) queue(source string, add func(*pipeline.Summary)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsent = cmp.Or(r.unsent, &pipeline.Summary{Source: source})
	add(r.unsent)
	select {
	case r.woken <- struct{}{}:
	default: // it has been woken already
	}
}

// take makes an event of the unsent news, or returns nil.
func (r *receiver) take() *event {
	r.mu.Lock()
	defer r.mu.Unlock()
	news := r.unsent
	if r.unsent = nil; news == nil {
		return nil
	}
	news.Error = strings.TrimSpace(news.Error + "\n" + failures(news.Tables))
	return newEvent(Watch, news)
}

// Serve delivers a watch's news until ctx ends, one event at a time to each URL. failed hears of every failed attempt.
func (s *Sender) Serve(ctx context.Context, failed func(error)) {
	var group sync.WaitGroup
	defer group.Wait()
	for _, r := range s.receivers {
		notify := backoff.WithNotify(func(err error, _ time.Duration) {
			failed(fmt.Errorf("the callback to %s will be tried again: %w", r.host(), err))
		})
		group.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case <-r.woken:
				}
				if r.sending = r.take(); r.sending == nil {
					continue
				}
				err := s.deliver(ctx, r, r.sending, backoff.WithMaxElapsedTime(0), notify)
				if err != nil && ctx.Err() != nil {
					return
				}
				if r.sending = nil; err != nil {
					failed(err)
				}
			}
		})
	}
}
