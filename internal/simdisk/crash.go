package simdisk

import (
	"maps"
	"math/rand/v2"
	"slices"
)

// PowerCut returns a new Disk, with no hook or capacity, that holds what a power
// cut could leave at this moment. With a nil random that is only what was synced.
// Otherwise the directory and each file also keep the start of their unsynced
// changes; the next write may be torn, and zeros may stand for the rest.
func (d *Disk) PowerCut(random *rand.Rand) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	left := maps.Clone(d.durable)
	if random != nil {
		for _, m := range d.unsynced[:random.IntN(len(d.unsynced)+1)] {
			left.apply(m)
		}
	}
	after := New(d.now)
	for _, name := range slices.Sorted(maps.Keys(left)) { // in order, so that a seed replays
		after.move("", name, newInode(left[name].afterPowerCut(random), left[name].perm))
	}
	after.syncNames(after.serial)
	return after
}

func (n *inode) afterPowerCut(random *rand.Rand) content {
	left := n.durable.clone()
	if random == nil {
		return left
	}
	whole := random.IntN(len(n.unsynced) + 1)
	for _, e := range n.unsynced[:whole] {
		left.apply(e)
	}
	if whole < len(n.unsynced) && len(n.unsynced[whole].data) > 1 && random.IntN(2) == 0 {
		torn := n.unsynced[whole]
		torn.data = torn.data[:1+random.IntN(len(torn.data)-1)]
		left.apply(torn)
	}
	if random.IntN(2) == 0 { // the size reached the disk before the bytes
		left.pad(n.cached.size())
	}
	return left
}

// Kill returns a new Disk, with no hook or capacity, as the next process finds
// this one after kill -9. All that was written is there and nothing is locked,
// but what was unsynced still is, so a PowerCut can yet lose it.
func (d *Disk) Kill() *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	copies := map[*inode]*inode{}
	copyOf := func(n *inode) *inode {
		if copies[n] == nil {
			copies[n] = &inode{
				name: n.name, perm: n.perm,
				cached: n.cached.clone(), durable: n.durable.clone(), unsynced: slices.Clone(n.unsynced),
			}
		}
		return copies[n]
	}
	after := New(d.now)
	after.serial = d.serial
	for name, n := range d.cached {
		after.cached[name] = copyOf(n)
		after.refs[copyOf(n)]++
	}
	for name, n := range d.durable {
		after.durable[name] = copyOf(n)
	}
	for _, m := range d.unsynced {
		m.inode = copyOf(m.inode)
		after.unsynced = append(after.unsynced, m)
	}
	return after
}
