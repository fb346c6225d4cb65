package push

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"

	"github.com/twmb/franz-go/pkg/kgo"

	"nowlake/connector/kafka"
	"nowlake/connector/record"
	"nowlake/connector/servicenow"
)

// Action is what became of a message.
type Action string

// The values of Outcome.Action.
const (
	Created Action = "created"
	Updated Action = "updated"
	Deleted Action = "deleted"
	// Unchanged is a message whose record had been made, or was gone, already.
	Unchanged Action = "unchanged"
	// Skipped is a sound message that must not change the instance.
	Skipped  Action = "skipped"
	Rejected Action = "rejected"
)

// Outcome is what one message did, or in a dry run would do.
type Outcome struct {
	Partition int32    `json:"partition"`
	Offset    int64    `json:"offset"`
	Action    Action   `json:"action"`
	ID        string   `json:"sys_id,omitempty"`
	Fields    []string `json:"fields,omitempty"`
	Masked    []string `json:"masked,omitempty"`
	Reason    string   `json:"reason,omitempty"`
}

// rejection is a fault of the message, which no retry would mend.
type rejection struct{ error }

func reject(format string, args ...any) error { return rejection{fmt.Errorf(format, args...)} }

// skip says why a sound message changes nothing.
type skip struct{ error }

// apply fails only if the message should be tried again.
func (p *Push) apply(ctx context.Context, message *kgo.Record) (Outcome, error) {
	outcome := Outcome{Partition: message.Partition, Offset: message.Offset}
	w, err := parse(message.Key, message.Value)
	if err == nil {
		err = p.complete(ctx, message, &w)
	}
	outcome.ID, outcome.Fields, outcome.Masked = w.id, w.fields(), w.masked
	if err == nil && p.DryRun {
		outcome.Action, err = p.imagine(ctx, w)
	} else if err == nil {
		outcome.Action, err = p.write(ctx, w)
	}
	_, rejected := errors.AsType[rejection](err)
	_, skipped := errors.AsType[skip](err)
	switch {
	case skipped:
		outcome.Action, outcome.Reason = Skipped, err.Error()
		return outcome, nil
	case err == nil:
		p.refusals.Store(0)
		return outcome, nil
	case servicenow.Status(err) != 0:
		p.refusals.Add(1)
	case !rejected:
		return outcome, err
	}
	outcome.Action, outcome.Reason = Rejected, err.Error()
	return outcome, nil
}

// complete checks a write against the settings and the table, and names a record that the message does not.
func (p *Push) complete(ctx context.Context, message *kgo.Record, w *write) (err error) {
	switch {
	case formatOf(message) > record.Format:
		return reject("a newer nowlake published it; upgrade this one")
	case w.remove:
		return p.checkDelete(record.Reason(kafka.Header(message, kafka.ReasonHeader)))
	case w.id == "":
		sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s/%d/%d", p.Table, p.Topic, p.topic.ID, message.Partition, message.Offset))
		w.id, w.unnamed = hex.EncodeToString(sum[:16]), true
	}
	if w.masked, err = p.masks.of(ctx, message, w.values); err != nil {
		return err
	}
	for _, name := range w.masked {
		delete(w.values, name)
	}
	if err := p.columns.check(ctx, w); err != nil {
		return err
	}
	if len(w.values) == 0 {
		return skip{errors.New("all its fields are masked")}
	}
	return nil
}

// checkDelete lets through only a tombstone that proves a delete. One with no reason proves only that its key left
// the topic: a stream's filter sends such tombstones too, and a copy of a topic may have lost its headers.
func (p *Push) checkDelete(reason record.Reason) error {
	switch {
	case reason != "" && reason != record.Deleted:
		return skip{fmt.Errorf("its reason is %.40s, which does not prove a delete", reason)}
	case !p.AllowDeletes:
		return reject("it is a tombstone, and deletes are off; --allow-deletes turns them on")
	case reason == "" && !p.TrustTombstones:
		return reject("it is a tombstone without the header %s: deleted; if its producer sends them only for deletes, add --trust-tombstones", kafka.ReasonHeader)
	}
	return nil
}

func (p *Push) write(ctx context.Context, w write) (Action, error) {
	if w.remove {
		err := p.Client.Delete(ctx, p.Table, w.id)
		if isAbsent(err) {
			return Unchanged, nil
		}
		return Deleted, err
	}
	if !w.unnamed {
		if _, err := p.Client.Update(ctx, p.Table, w.id, w.values); !isAbsent(err) {
			return Updated, err
		}
	}
	_, refusal := p.Client.Create(ctx, p.Table, w.id, w.values)
	if servicenow.Status(refusal) == 0 {
		return Created, refusal
	}
	// An earlier attempt, whose reply was lost, may have made it.
	switch exists, err := p.exists(ctx, w.id); {
	case err != nil:
		return "", err
	case !exists:
		return "", refusal
	case w.unnamed:
		return Unchanged, nil
	}
	_, err := p.Client.Update(ctx, p.Table, w.id, w.values) // or another writer did
	return Created, err
}

// imagine is write for a dry run. It cannot know what the instance's own rules would refuse.
func (p *Push) imagine(ctx context.Context, w write) (_ Action, err error) {
	exists, known := p.imagined[w.id]
	if !known {
		exists, err = p.exists(ctx, w.id)
	}
	if !w.unnamed {
		p.imagined[w.id] = !w.remove
	}
	switch {
	case w.remove && exists:
		return Deleted, err
	case w.remove, w.unnamed && exists:
		return Unchanged, err
	case exists:
		return Updated, err
	}
	return Created, err
}

func (p *Push) exists(ctx context.Context, id string) (bool, error) {
	_, err := p.Client.Get(ctx, p.Table, id)
	if isAbsent(err) {
		return false, nil
	}
	return err == nil, err
}

func isAbsent(err error) bool { return servicenow.Status(err) == http.StatusNotFound }
