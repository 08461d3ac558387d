package binlog

import (
	"context"
	"regexp"
	"slices"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
)

// A server logs a transaction, sends it to its replicas, and only then commits it. A key that was removed in between
// could be filled with the old row, and stay so. That takes well under a millisecond, unless the server waits for a
// disk or a replica. No wait for it is longer than this.
const longestCommit = time.Second

// awaitVisible returns when queries see all that has been read.
func (r *reader) awaitVisible(ctx context.Context) error {
	if r.visible.Compare(r.at.Position) >= 0 {
		return nil
	}
	return await(func() (_ bool, err error) {
		r.visible, err = r.log.visibleEnd(ctx)
		return r.visible.Compare(r.at.Position) >= 0, err
	})
}

// visibleEnd returns a recent position, before which queries see everything. MariaDB keeps one. With MySQL it is the end
// of the log, once the commits that were then under way have finished.
func (l *Log) visibleEnd(ctx context.Context) (protocol.Position, error) {
	if l.mariaDB {
		status, err := l.show(ctx, `STATUS LIKE 'binlog\_snapshot\_%'`)
		if err != nil {
			return protocol.Position{}, err
		}
		return place(status["binlog_snapshot_file"], status["binlog_snapshot_position"])
	}
	end, _, err := l.status(ctx)
	if err != nil {
		return end, err
	}
	pending, err := l.committing(ctx)
	if err != nil || len(pending) == 0 {
		return end, err
	}
	return end, await(func() (bool, error) {
		still, err := l.committing(ctx)
		pending = slices.DeleteFunc(pending, func(name string) bool { return !slices.Contains(still, name) })
		return len(pending) == 0, err
	})
}

var ownedGTID = regexp.MustCompile(`\d+#\d+`) // its number, and its session's

// committing names MySQL's transactions that are logged and not committed. Those with no GTID are only counted, and so
// have one name between them.
func (l *Log) committing(ctx context.Context) ([]string, error) {
	var owned string
	if err := l.db.QueryRowContext(ctx, `SELECT @@global.gtid_owned`).Scan(&owned); err != nil {
		return nil, err
	}
	names := ownedGTID.FindAllString(owned, -1)
	status, err := l.show(ctx, `GLOBAL STATUS LIKE 'ongoing\_anonymous\_transaction\_count'`)
	if status["ongoing_anonymous_transaction_count"] != "0" {
		names = append(names, "anonymous")
	}
	return names, err
}

func await(done func() (bool, error)) error {
	for giveUp := time.Now().Add(longestCommit); ; time.Sleep(time.Millisecond) {
		if ok, err := done(); ok || err != nil || time.Now().After(giveUp) {
			return err
		}
	}
}
