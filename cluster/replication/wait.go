package replication

import (
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/scalar"
)

// waiting is the state of those who wait for acknowledgements. WAIT and WAITAOF are blocking commands
// like BLPOP: they look, and if they must wait, the server runs them again when there is news.
type waiting struct {
	any     bool  // such a command may be blocked now
	wantAck bool  // from every replica, at the end of this turn
	synced  int64 // the offset on our own disk, as last seen

	// For a server that is to stop:
	catchUpTo, giveUpAt int64
	caughtUp            func()
}

// askForAcks puts a request in the stream, so its answer covers all that came before.
func (n *Node) askForAcks() {
	if n.waiting.wantAck && n.mayExtend() && len(n.replicas) > 0 {
		n.extend([]byte("*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n"))
	}
	n.waiting.wantAck = false
}

// acknowledged takes REPLCONF ACK offset [FACK offset], which has no reply.
func (n *Node) acknowledged(r *replica, args [][]byte) {
	offset, isInt := scalar.ParseInt(args[0])
	if r == nil || !isInt || r.state < loading || r.onlySnapshot {
		return
	}
	if len(args) >= 3 && command.Is(args[1], "fack") {
		if synced, isInt := scalar.ParseInt(args[2]); isInt {
			r.synced = max(r.synced, synced)
		}
	}
	if r.acked < 0 {
		n.Log.Info("A replica is in step", "replica", r.address())
		if r.address() == n.lastServed {
			n.lastServed = ""
		}
	}
	r.state, r.acked, r.ackedAt = online, max(r.acked, offset), n.now()
	n.progressed()
	n.advanceFailover()
	n.checkCatchUp()
}

func (n *Node) noticeSyncs() {
	if synced := n.Persister.SyncedOffset(); n.waiting.any && synced != n.waiting.synced {
		n.waiting.synced = synced
		n.progressed()
	}
}

func (n *Node) progressed() {
	if n.waiting.any {
		n.waiting.any = false // those who still wait will say so
		n.Host.Progressed()
	}
}

func (n *Node) count(has func(*replica) bool) (replicas int) {
	for _, r := range n.replicas {
		if r.state == online && has(r) {
			replicas++
		}
	}
	return replicas
}

// written is the offset that the caller waits for. It may stem from a history that we have left.
func (n *Node) written() int64 { return min(n.Host.Caller().Written(), n.offset) }

// block ends a handler that has yet to get what it asks for. The replicas are asked only the first time.
func (n *Node) block(call *command.Call, deadline int64, forReplicas bool) error {
	n.waiting.any = true
	if forReplicas && !call.Again {
		n.waiting.wantAck = true
	}
	call.Wait = command.Wait{Deadline: deadline}
	return command.ErrWait
}

// wait is WAIT. It counts the replicas that have acknowledged the caller's latest write.
func (n *Node) wait(call *command.Call) error {
	if n.link != nil {
		return command.Error("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is " +
			"configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	wanted, err := command.ParseInt(call.Args[1])
	if err != nil {
		return err
	}
	deadline, err := call.DeadlineInMillis(call.Args[2])
	if err != nil {
		return err
	}
	written := n.written()
	replicas := n.count(func(r *replica) bool { return r.acked >= written })
	if replicas < wanted && call.MayWait {
		return n.block(call, deadline, true)
	}
	call.Reply.Int(replicas)
	return nil
}

// waitAOF is the same for the offsets that are on disk, ours and the replicas'.
func (n *Node) waitAOF(call *command.Call) error {
	wantedHere, err := parseSwitch(call.Args[1])
	if err != nil {
		return err
	}
	wanted, err := command.ParseInt(call.Args[2])
	if err != nil || wanted < 0 {
		return command.Error("ERR value is out of range, must be positive")
	}
	deadline, err := call.DeadlineInMillis(call.Args[3])
	switch {
	case err != nil:
		return err
	case n.link != nil:
		return command.Error("ERR WAITAOF cannot be used with replica instances. " +
			"Please also note that writes to replicas are just local and are not propagated.")
	case wantedHere && !n.config.AppendOnly:
		return command.Error("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.")
	}
	written := n.written()
	here, replicas := n.Persister.SyncedOffset() >= written, n.count(func(r *replica) bool { return r.synced >= written })
	if (wantedHere && !here || replicas < wanted) && call.MayWait {
		return n.block(call, deadline, replicas < wanted)
	}
	call.Reply.Array(2)
	call.Reply.Bool(here)
	call.Reply.Int(replicas)
	return nil
}

// CatchUp is for a server that is to stop. It holds up writes until the replicas have them all, for
// shutdown-timeout at most, and then posts done. If there is nothing to wait for, it returns false.
func (n *Node) CatchUp(done func()) (waits bool) {
	_ = n.Persister.Commit()
	w := &n.waiting
	w.catchUpTo = n.offset
	if n.config.ShutdownTimeout == 0 || len(n.lagging()) == 0 {
		return false
	}
	n.Log.Info("Waiting for the replicas before the stop")
	w.caughtUp, w.giveUpAt, w.wantAck = done, n.now()+1000*int64(n.config.ShutdownTimeout), true
	n.holdWrites()
	return true
}

// CatchUpLeft is the milliseconds for which that may yet wait.
func (n *Node) CatchUpLeft() int64 { return max(n.waiting.giveUpAt-n.now(), 0) }

// EndCatchUp lets writes go on.
func (n *Node) EndCatchUp() {
	n.waiting.caughtUp = nil
	n.holdWrites()
}

func (n *Node) holdWrites() {
	n.Host.HoldWrites(n.waiting.caughtUp != nil || n.failover.state != noFailover)
}

func (n *Node) lagging() (addresses []string) {
	for _, r := range n.replicas {
		if r.acked < n.waiting.catchUpTo && !r.saidSYNC && !r.onlySnapshot {
			addresses = append(addresses, r.address())
		}
	}
	return addresses
}

func (n *Node) checkCatchUp() {
	w := &n.waiting
	if w.caughtUp == nil || w.giveUpAt == 0 {
		return
	}
	if lagging := n.lagging(); len(lagging) == 0 || n.now() >= w.giveUpAt {
		w.giveUpAt = 0
		if len(lagging) > 0 {
			n.Log.Warn("Stopping although some replicas lack the last writes", "replicas", lagging)
		}
		n.Host.Post(w.caughtUp)
	}
}
