package binlog

import (
	"cmp"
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
	next    protocol.Position // where the next file begins
	visible protocol.Position // queries are known to see all before this

	current   transaction
	committed transaction            // those that are yet to be applied, as one
	newFile   bool                   // the position is worth saving, so that the old file can be purged
	xid       string                 // of the last XA transaction to end
	prepared  map[string]transaction // the XA transactions that are yet to be committed
}

type transaction struct {
	changes []cache.Change
	gap     error // why they will not do, if so
}

// take applies the transactions that these events complete.
func (r *reader) take(ctx context.Context, events []*replication.BinlogEvent) error {
	for _, event := range events {
		r.handle(event, event.Header.LogPos)
	}
	t, newFile := r.committed, r.newFile
	if r.committed, r.newFile = (transaction{}), false; len(t.changes) == 0 && t.gap == nil && !newFile {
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

// handle is given an event, and the offset after it.
func (r *reader) handle(event *replication.BinlogEvent, end uint32) {
	switch e := event.Event.(type) {
	case *replication.RotateEvent:
		r.next = protocol.Position{Name: string(e.NextLogName), Pos: uint32(e.Position)}
	case *replication.FormatDescriptionEvent:
		r.beginFile(position{r.next, fingerprint(event.Header, r.layout)})
	case *replication.TransactionPayloadEvent:
		for _, inner := range e.Events {
			r.handle(inner, end)
		}
	case *replication.RowsEvent:
		r.gather(e)
	case *replication.XIDEvent:
		r.commit(end)
	case *replication.QueryEvent:
		r.statement(string(e.Query), end)
	case *replication.ExecuteLoadQueryEvent:
		r.current.gap = errors.New("a LOAD DATA was logged without its rows")
	case *replication.GenericEvent:
		switch kind := event.Header.EventType; {
		case kind == replication.INCIDENT_EVENT:
			r.committed.gap = errors.New("the server has failed to log some changes")
		case kind == replication.XA_PREPARE_LOG_EVENT && e.Data[0] != 0: // in one phase
			r.commit(end)
		case kind == replication.XA_PREPARE_LOG_EVENT:
			r.prepared[r.xid], r.current = r.current, transaction{}
		}
	}
}

// beginFile is also called for the file that reading starts in the middle of.
func (r *reader) beginFile(start position) {
	if start.Name != r.at.Name {
		r.at, r.newFile = start, true
	} else if start.fingerprint != r.at.fingerprint {
		r.committed.gap = fmt.Errorf("it was altered, or the log replaced, after the position %s", r.at)
	}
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

var harmless = regexp.MustCompile(`(?i)^\s*(BEGIN|SAVEPOINT|ANALYZE|OPTIMIZE|FLUSH|GRANT|REVOKE)\b`)

// statement deals with what is logged as text: the bounds of transactions, and whatever changes rows without listing
// them, such as TRUNCATE and ALTER TABLE.
func (r *reader) statement(text string, end uint32) {
	switch words := strings.SplitN(text, " ", 3); {
	case len(words) == 3 && words[0] == "XA":
		r.twoPhase(words[1], words[2], end)
	case harmless.MatchString(text):
	case words[0] == "ROLLBACK":
		// It is logged when it cannot undo everything, so these rows may or may not stand.
		for i := range r.current.changes {
			r.current.changes[i].Row = nil
		}
		if toSavepoint := len(words) > 1; !toSavepoint {
			r.commit(end)
		}
	default:
		if r.layout.named.MatchString(text) {
			r.current.gap = errors.New("a statement may have changed it")
		}
		r.commit(end)
	}
}

// twoPhase follows an XA transaction, whose rows are logged when it is prepared, and its commit at any time later.
func (r *reader) twoPhase(verb, xid string, end uint32) {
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
		r.commit(end)
	}
}

func (r *reader) commit(end uint32) {
	r.committed = transaction{append(r.committed.changes, r.current.changes...), cmp.Or(r.committed.gap, r.current.gap)}
	r.at.Pos, r.current = end, transaction{}
}
