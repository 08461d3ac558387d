package replication

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/redglass/redglass/persist"
)

// A transfer sends one snapshot to the replicas that were queued for it, all in step. Meanwhile the
// stream gathers in the backlog. There are two forms:
//
//	+FULLRESYNC id offset\r\n   $1234\r\n          1234 bytes
//	+FULLRESYNC id offset\r\n   $EOF:<mark>\r\n    any number of bytes    <mark>
//
// The first needs the length, and so a file. The second is *diskless*: the bytes come through a pipe
// as the child writes them. A replica finds the mark by looking at the end of what it has, so nothing
// more may be sent until it has acknowledged.
type transfer struct {
	node     *Node
	replicas []*replica
	snapshot *persist.Snapshot
	mark     string // or ""
	piece    []byte
	reading  bool // a goroutine is filling piece
}

const (
	pieceSize = 256 << 10 // bytes

	// A Redis that cannot load our snapshot asks again at once. It gets no more than a fork in so many milliseconds.
	minRest = 1000
)

// order is the snapshot that a replica needs.
func (n *Node) order(r *replica) persist.SnapshotOrder {
	return persist.SnapshotOrder{
		Piped: r.takesMark && n.config.Replication.Diskless, ForValkey: r.isValkey9 && !r.isRedglass, Omissions: r.leaveOut,
	}
}

// startTransfer forks for the replica that has waited longest, and those who need the same.
func (n *Node) startTransfer() {
	first := slices.IndexFunc(n.replicas, func(r *replica) bool { return r.state == queued })
	if first < 0 || !n.Persister.MaySnapshot() {
		return
	}
	order, settings := n.order(n.replicas[first]), &n.config.Replication
	t := &transfer{node: n}
	for _, r := range n.replicas[first:] {
		if r.state == queued && n.order(r) == order {
			t.replicas = append(t.replicas, r)
		}
	}
	enough := settings.DisklessMaxReplicas > 0 && len(t.replicas) >= settings.DisklessMaxReplicas
	if order.Piped && !enough && n.secondsSince(t.replicas[0].since) < settings.DisklessDelay {
		return
	}
	if r := t.replicas[0]; !r.onlySnapshot && !r.saidSYNC {
		if r.address() == n.lastServed && n.now()-n.lastServedAt < minRest {
			return
		}
		n.lastServed, n.lastServedAt = r.address(), n.now()
	}
	for _, r := range t.replicas {
		r.state, r.sent, r.transfer = forked, n.offset, t
		if !r.saidSYNC {
			n.sendText(r.client, fmt.Sprintf("+FULLRESYNC %s %d\r\n", n.id, n.offset))
		}
	}
	t.snapshot = n.Persister.StartSnapshot(order)
	t.snapshot.WhenReadable(t.begin)
}

func (t *transfer) begin(err error) {
	if err != nil {
		t.fail(err)
		return
	}
	head := fmt.Sprintf("$%d\r\n", t.snapshot.Size)
	if t.snapshot.Size < 0 {
		t.mark = NewID()
		head = "$EOF:" + t.mark + "\r\n"
	}
	for _, r := range t.replicas {
		r.state = receiving
		t.node.sendText(r.client, head)
	}
	t.piece = make([]byte, pieceSize)
	t.pump()
}

// pump reads a further piece, once the slowest replica has room for it.
func (t *transfer) pump() {
	isFull := func(r *replica) bool { return r.client.Unsent() >= window }
	if t.reading || t.piece == nil || len(t.replicas) == 0 || slices.ContainsFunc(t.replicas, isFull) {
		return
	}
	t.reading = true
	go func() {
		size, err := t.snapshot.Read(t.piece)
		t.node.Host.Post(func() { t.deliver(t.piece[:size], err) })
	}()
}

func (t *transfer) deliver(piece []byte, err error) {
	t.reading = false
	for _, r := range t.replicas {
		t.node.send(r.client, append(r.client.Buffer(), piece...))
	}
	switch {
	case err == nil:
		t.pump()
	case errors.Is(err, io.EOF):
		t.finish()
	default:
		t.fail(err)
	}
}

func (t *transfer) finish() {
	n := t.node
	for _, r := range slices.Clone(t.replicas) {
		n.Log.Info("A replica has been sent the snapshot", "replica", r.address())
		n.sendText(r.client, t.mark)
		t.leave(r)
		r.ackedAt = n.now()
		switch {
		case r.onlySnapshot:
			r.state = loading
			r.client.Close(true)
		case t.mark != "":
			r.state = loading
		default:
			r.state = online
		}
	}
}

func (t *transfer) fail(err error) {
	t.node.dropIf("its snapshot has failed: "+err.Error(), func(r *replica) bool { return r.transfer == t })
}

// leave takes a replica out. After the last, the snapshot is of no more use.
func (t *transfer) leave(r *replica) {
	r.transfer = nil
	if t.replicas = slices.DeleteFunc(t.replicas, func(other *replica) bool { return other == r }); len(t.replicas) == 0 {
		t.snapshot.Close()
	}
	t.pump()
}
