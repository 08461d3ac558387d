package binlog

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/redglass/redglass/cache"
)

// maxChanges bounds the memory for one transaction. It is quicker to empty the cache than to apply a larger one.
const maxChanges = 100_000

// A reader gathers events into transactions.
type reader struct {
	log    *Log
	apply  func(cache.Batch) error
	layout layout

	at      position          // after the last transaction
	checked bool              // the first position's fingerprint
	visible protocol.Position // queries are known to see all before this

	current  transaction
	xid      string                 // of the last XA transaction to end
	prepared map[string]transaction // the XA transactions that are yet to be committed
}

type transaction struct {
	changes []cache.Change
	gap     error // why they will not do, if so
}

// handle is given an event, and the offset after it.
func (r *reader) handle(ctx context.Context, event *replication.BinlogEvent, end uint32) error {
	switch e := event.Event.(type) {
	case *replication.RotateEvent:
		r.at.Position = protocol.Position{Name: string(e.NextLogName), Pos: uint32(e.Position)}
	case *replication.FormatDescriptionEvent:
		return r.beginFile(fingerprint(event.Header, r.layout))
	case *replication.TransactionPayloadEvent:
		for _, inner := range e.Events {
			if err := r.handle(ctx, inner, end); err != nil {
				return err
			}
		}
	case *replication.RowsEvent:
		r.gather(e)
	case *replication.XIDEvent:
		return r.commit(ctx, end)
	case *replication.QueryEvent:
		return r.statement(ctx, string(e.Query), end)
	case *replication.ExecuteLoadQueryEvent:
		r.current.gap = errors.New("a LOAD DATA was logged without its rows")
	case *replication.GenericEvent:
		switch event.Header.EventType { //nolint:exhaustive // the rest change no row
		case replication.INCIDENT_EVENT:
			r.current.gap = errors.New("the server has failed to log some changes")
			return r.commit(ctx, end)
		case replication.XA_PREPARE_LOG_EVENT:
			if onePhase := e.Data[0] != 0; onePhase {
				return r.commit(ctx, end)
			}
			r.prepared[r.xid], r.current = r.current, transaction{}
		}
	}
	return nil
}

// beginFile is also called for the file that reading starts in the middle of.
func (r *reader) beginFile(fingerprint uint32) error {
	if r.checked {
		r.at.fingerprint = fingerprint
		return r.apply(cache.Batch{Position: r.at.String()}) // so that the old file can be purged
	}
	if r.checked = true; fingerprint != r.at.fingerprint {
		return fmt.Errorf("%w: since the position %s, the table was altered or the log replaced", cache.ErrLogGap, r.at)
	}
	return nil
}

func (r *reader) gather(e *replication.RowsEvent) {
	t := &r.current
	if r.layout.parents[tableOf(e)].setOffBy(e) {
		t.gap = fmt.Errorf("a change to %s may have cascaded to it", tableOf(e))
	}
	if t.gap != nil || tableOf(e) != r.layout.table {
		return
	}
	changes, gap := r.layout.changes(e)
	if t.changes, t.gap = append(t.changes, changes...), gap; len(t.changes) > maxChanges {
		*t = transaction{gap: fmt.Errorf("a transaction changed over %d rows", maxChanges)}
	}
}

var (
	harmless = regexp.MustCompile(`(?i)^\s*(BEGIN|SAVEPOINT|ANALYZE|OPTIMIZE|FLUSH|GRANT|REVOKE)\b`)
	rollback = regexp.MustCompile(`(?i)^\s*ROLLBACK\b`)
)

// statement deals with what is logged as text: the bounds of transactions, and whatever changes rows without listing
// them, such as TRUNCATE and ALTER TABLE.
func (r *reader) statement(ctx context.Context, text string, end uint32) error {
	if words := strings.SplitN(text, " ", 3); len(words) == 3 && words[0] == "XA" {
		return r.twoPhase(ctx, words[1], words[2], end)
	}
	switch {
	case harmless.MatchString(text):
		return nil
	case rollback.MatchString(text):
		// It is logged when it cannot undo everything, so these rows may or may not stand.
		for i := range r.current.changes {
			r.current.changes[i].Row = nil
		}
		if text != "ROLLBACK" {
			return nil // to a savepoint
		}
	case r.layout.named.MatchString(text):
		r.current.gap = errors.New("a statement may have changed it")
	}
	return r.commit(ctx, end)
}

// twoPhase follows an XA transaction, whose rows are logged when it is prepared, and its commit at any time later.
func (r *reader) twoPhase(ctx context.Context, verb, xid string, end uint32) error {
	switch verb {
	case "END":
		r.xid = xid
	case "ROLLBACK":
		delete(r.prepared, xid)
	case "COMMIT":
		var seen bool
		if r.current, seen = r.prepared[xid]; !seen {
			r.current.gap = errors.New("an XA transaction was prepared before the position")
		}
		delete(r.prepared, xid)
		return r.commit(ctx, end)
	}
	return nil
}

func (r *reader) commit(ctx context.Context, end uint32) error {
	t := r.current
	if r.at.Pos, r.current = end, (transaction{}); len(t.changes) == 0 && t.gap == nil {
		return nil
	}
	if err := r.awaitVisible(ctx); err != nil {
		return err
	}
	if t.gap != nil {
		return fmt.Errorf("%w, for %s: %w", cache.ErrLogGap, r.layout.table, t.gap)
	}
	return r.apply(cache.Batch{Changes: t.changes, Position: r.at.String()})
}
