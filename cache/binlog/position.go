package binlog

import (
	"fmt"
	"hash/crc32"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/redglass/redglass/cache"
)

// A position is a place between transactions: `"binlog.000003" 1520 9f3a1c07`.
//
// A file and an offset are not enough, as another server has the same ones, and so has this one after its log is reset.
// Nor can the rows that follow be read if the table has been altered since. The fingerprint tells of all three.
type position struct {
	protocol.Position
	fingerprint uint32
}

func (p position) String() string { return fmt.Sprintf("%q %d %08x", p.Name, p.Pos, p.fingerprint) }

func parsePosition(text string) (p position, _ error) {
	if _, err := fmt.Sscanf(text, "%q %d %x", &p.Name, &p.Pos, &p.fingerprint); err != nil {
		return p, fmt.Errorf("%w: %q is not a position in a binlog", cache.ErrLogGap, text)
	}
	return p, nil
}

// fingerprint is given the first event of a file, which says who began it and when.
func fingerprint(first *replication.EventHeader, t layout) uint32 {
	return crc32.ChecksumIEEE(fmt.Append(nil, first.ServerID, first.Timestamp, t.table, t.columns, t.key, t.parents))
}
