package persist

import (
	"os"

	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/persist/rdb"
)

// restoreHistories is for a server that has loaded its AOF. Reads are not in that, so it cannot
// say which keys are in use, and a cache would start by evicting blindly. If the RDB file was
// saved just where the AOF ends, as it is at a clean stop, it holds the same keys, and says.
func (p *Persister) restoreHistories(log *source) error {
	dump, _ := p.find(p.config.DBFilename, false) // choose has met any error already
	if dump == nil || !p.Keyspace.Evictor.Policy().GoesByUse() {
		return nil
	}
	if head, _ := p.readHead(dump); p.fit(head.facts[factAOFOn], log) != same {
		return nil
	}
	if err := p.readHistories(dump); err != nil && p.loading.serveErr == nil {
		p.Log.Warn("The data is whole, but the keys' LRU and LFU figures cannot be read", "file", p.path(dump.name), "error", err)
	}
	return p.loading.serveErr
}

func (p *Persister) readHistories(dump *source) error {
	file, err := p.Dir.Open(dump.name, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	p.loading.total += dump.size
	snapshot, err := rdb.NewReader(disk.NewReader(pacedReader{file, p.loading, p.loading.done}, 0, dump.size))
	if err != nil {
		return err
	}
	return snapshot.Load(p.Keyspace, rdb.LoadOptions{OnlyHistories: true})
}
