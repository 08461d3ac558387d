package binlog

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/redglass/redglass/cache"
)

// maxChanges bounds the memory for one transaction. It is quicker to empty the cache than to apply a larger one.
const maxChanges = 100_000

// A reader gathers events into transactions.
type reader struct {
	log      *Log
	apply    func(cache.Batch) error
	serverID string
	layout   layout

	at      protocol.Position // after the last transaction
	visible protocol.Position // queries are known to see all before this
	changes []cache.Change    // of the transaction so far
	gap     error             // why they will not do, if so
}

// handle is given an event, and the offset after it.
func (r *reader) handle(ctx context.Context, event replication.Event, end uint32) error {
	switch e := event.(type) {
	case *replication.RotateEvent:
		next := protocol.Position{Name: string(e.NextLogName), Pos: uint32(e.Position)}
		if next.Name != r.at.Name { // so that the old file can be purged
			r.at = next
			return r.apply(cache.Batch{Position: format(r.serverID, r.at)})
		}
	case *replication.TransactionPayloadEvent:
		for _, inner := range e.Events {
			if err := r.handle(ctx, inner.Event, end); err != nil {
				return err
			}
		}
	case *replication.RowsEvent:
		if r.gap == nil && string(e.Table.Schema) == r.layout.schema && string(e.Table.Table) == r.layout.table {
			r.gather(e)
		}
	case *replication.XIDEvent:
		return r.commit(ctx, end)
	case *replication.QueryEvent:
		return r.statement(ctx, string(e.Query), end)
	}
	return nil
}

var (
	harmless   = regexp.MustCompile(`(?i)^\s*(BEGIN|SAVEPOINT|XA START|ANALYZE|OPTIMIZE|FLUSH|GRANT|REVOKE)\b`)
	ending     = regexp.MustCompile(`(?i)^\s*(COMMIT|ROLLBACK\s*$)`)
	twoPhase   = regexp.MustCompile(`(?i)^\s*XA `)
	rollbackTo = regexp.MustCompile(`(?i)^\s*ROLLBACK TO`)
)

// statement deals with what is logged as text: the bounds of transactions, and whatever changes rows without listing
// them, such as TRUNCATE and ALTER TABLE.
func (r *reader) statement(ctx context.Context, text string, end uint32) error {
	switch {
	case harmless.MatchString(text):
		return nil
	case rollbackTo.MatchString(text):
		r.doubt()
		return nil
	case ending.MatchString(text), twoPhase.MatchString(text):
		r.doubt() // they may not have been committed
	case r.layout.named.MatchString(text):
		r.gap = fmt.Errorf("a statement names the table %s", r.layout.table)
	}
	return r.commit(ctx, end)
}

// doubt has the transaction's keys removed, and not updated.
func (r *reader) doubt() {
	for i := range r.changes {
		r.changes[i].Row = nil
	}
}

func (r *reader) gather(e *replication.RowsEvent) {
	if int(e.ColumnCount) != len(r.layout.columns) {
		r.gap = fmt.Errorf("the table %s had other columns", r.layout.table)
		return
	}
	update := e.Type() == replication.EnumRowsEventTypeUpdate
	var before string
	for i, values := range e.Rows {
		// An update has two images of each row. With binlog_row_image=MINIMAL, the second has only what changed.
		skipped := e.SkippedColumns[i]
		after := update && i%2 == 1
		row, whole := r.layout.row(values)
		key, known := row[r.layout.key()]
		switch lacksKey := slices.Contains(skipped, r.layout.keyIndex); {
		case lacksKey && after:
			key, known = before, true
		case lacksKey, !known && values[r.layout.keyIndex] != nil:
			r.gap = fmt.Errorf("the log does not have the column %s", r.layout.key())
			return
		}
		if update && !after {
			before = key
			continue
		}
		if after && before != key {
			r.changes = append(r.changes, cache.Change{Key: before})
		}
		if !whole || len(skipped) > 0 || e.Type() == replication.EnumRowsEventTypeDelete {
			row = nil
		}
		if known {
			r.changes = append(r.changes, cache.Change{Key: key, Row: row})
		}
	}
	if len(r.changes) > maxChanges {
		r.changes, r.gap = nil, fmt.Errorf("a transaction changed over %d rows", maxChanges)
	}
}

func (r *reader) commit(ctx context.Context, end uint32) error {
	r.at.Pos = end
	if len(r.changes) == 0 && r.gap == nil {
		return nil
	}
	if err := r.awaitVisible(ctx); err != nil {
		return err
	}
	if r.gap != nil {
		return fmt.Errorf("%w: %w", cache.ErrLogGap, r.gap)
	}
	batch := cache.Batch{Changes: r.changes, Position: format(r.serverID, r.at)}
	r.changes = nil
	return r.apply(batch)
}

// awaitVisible waits for the commit. A server sends a transaction to its replicas a moment before its own queries see
// it, and a key that was removed in that moment could be filled with the old row.
func (r *reader) awaitVisible(ctx context.Context) (err error) {
	for giveUp := time.Now().Add(time.Second); r.log.mariaDB && time.Now().Before(giveUp); time.Sleep(time.Millisecond) {
		if r.visible.Compare(r.at) < 0 {
			r.visible, err = r.log.committed(ctx)
		}
		if err != nil || r.visible.Compare(r.at) >= 0 {
			break
		}
	}
	return err
}

// wordPattern matches a name in a statement, and not a longer one that has it as a part.
func wordPattern(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^\w$])` + regexp.QuoteMeta(strings.ReplaceAll(name, "`", "``")) + `($|[^\w$])`)
}
