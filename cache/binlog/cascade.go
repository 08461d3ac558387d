package binlog

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// A cascade says which changes to a *parent* table may reach ours through foreign keys, however many. InnoDB makes
// those by itself, so the log has only the parent's rows.
type cascade struct {
	onDelete bool
	onUpdate []int // of these columns
}

const quotedName = "`((?:[^`]|``)+)`"

var (
	identifier = regexp.MustCompile(quotedName)
	foreignKey = regexp.MustCompile(`(?m)^ *CONSTRAINT .* REFERENCES (?:` + quotedName + `\.)?` + quotedName + ` \((.*)\)(.*)$`)
	onDelete   = regexp.MustCompile(`ON DELETE (CASCADE|SET)`)
	onUpdate   = regexp.MustCompile(`ON UPDATE (CASCADE|SET)`)
)

func unescape(name string) string { return strings.ReplaceAll(name, "``", "`") }

// findParents adds those of a table, and theirs. MariaDB's information_schema hides them from a user who may only read.
func (l *Log) findParents(ctx context.Context, child tableName, parents map[tableName]cascade) error {
	rows, err := l.query(ctx, "SHOW CREATE TABLE "+child.String())
	if hasCode(err, protocol.ER_NO_SUCH_TABLE) || hasCode(err, protocol.ER_BAD_DB_ERROR) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading the foreign keys of %s: %w", child, err)
	}
	for _, match := range foreignKey.FindAllStringSubmatch(rows[0][1], -1) {
		parent, referenced, rules := tableName{unescape(match[1]), unescape(match[2])}, match[3], match[4]
		if parent.schema == "" {
			parent.schema = child.schema
		}
		if !onDelete.MatchString(rules) && !onUpdate.MatchString(rules) {
			continue
		}
		c, seen := parents[parent]
		c.onDelete = c.onDelete || onDelete.MatchString(rules)
		if onUpdate.MatchString(rules) {
			columns, err := l.columnsOf(ctx, parent)
			if err != nil {
				return err
			}
			for _, name := range identifier.FindAllStringSubmatch(referenced, -1) {
				c.onUpdate = append(c.onUpdate, indexOf(columns, unescape(name[1])))
			}
		}
		if parents[parent] = c; !seen {
			if err := l.findParents(ctx, parent, parents); err != nil {
				return err
			}
		}
	}
	return nil
}

// setOffBy is given an event on the parent.
func (c cascade) setOffBy(e *replication.RowsEvent) bool {
	if !isUpdate(e) {
		return c.onDelete && e.Type() == replication.EnumRowsEventTypeDelete
	}
	return slices.ContainsFunc(c.onUpdate, func(column int) bool {
		if len(e.Rows) == 0 || column < 0 || column >= int(e.ColumnCount) {
			return true // for all that can be told
		}
		for images := range slices.Chunk(e.Rows, 2) {
			if before, after := images[0][column], images[1][column]; after != (unlogged{}) && !reflect.DeepEqual(before, after) {
				return true
			}
		}
		return false
	})
}
