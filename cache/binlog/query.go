package binlog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"
)

// query returns rows of any width, as text.
func (l *Log) query(ctx context.Context, statement string, args ...any) (table [][]string, _ error) {
	rows, err := l.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		cells, targets, row := make([]sql.NullString, len(names)), make([]any, len(names)), make([]string, len(names))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i, cell := range cells {
			row[i] = cell.String
		}
		table = append(table, row)
	}
	return table, rows.Err()
}

// show returns some of the server's STATUS or VARIABLES, by their names in lower case.
func (l *Log) show(ctx context.Context, what string) (map[string]string, error) {
	rows, err := l.query(ctx, "SHOW "+what)
	values := map[string]string{}
	for _, row := range rows {
		values[strings.ToLower(row[0])] = row[1]
	}
	return values, err
}

// filters are the databases that the server logs, as lists with commas.
type filters struct{ only, except string }

// status returns the end of the log, and what is left out of it.
func (l *Log) status(ctx context.Context) (protocol.Position, filters, error) {
	rows, err := l.query(ctx, `SHOW BINARY LOG STATUS`)
	if hasCode(err, protocol.ER_PARSE_ERROR) {
		rows, err = l.query(ctx, `SHOW MASTER STATUS`) // MariaDB, and MySQL before 8.2
	}
	if err == nil && len(rows) == 0 {
		err = errors.New("the server keeps no binlog")
	}
	if err != nil {
		return protocol.Position{}, filters{}, err
	}
	end, err := place(rows[0][0], rows[0][1])
	return end, filters{rows[0][2], rows[0][3]}, err
}

func place(file, offset string) (protocol.Position, error) {
	n, err := strconv.ParseUint(offset, 10, 32)
	if err != nil {
		return protocol.Position{}, fmt.Errorf("the server gives no position in its binlog: %w", err)
	}
	return protocol.Position{Name: file, Pos: uint32(n)}, nil
}

func hasCode(err error, code uint16) bool { return errors.Is(err, &mysql.MySQLError{Number: code}) }
