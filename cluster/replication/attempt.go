package replication

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redglass/redglass/persist"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/resp"
)

// An attempt connects to the primary, shakes hands, and takes any snapshot. Redis spreads that over
// a dozen states (syncWithMaster). Here it has a goroutine, and reads from top to bottom. To touch
// the Node or the data, it pays the loop a visit (visit.go).
type attempt struct {
	link     *link
	ctx      context.Context // ends when the link no longer wants it
	requests [][]string      // the handshake, as of the start
	patience time.Duration

	conn net.Conn
	in   *bufio.Reader

	size     int64 // of the snapshot, or -1 if it ends in a mark
	received atomic.Int64
	heardAt  atomic.Int64 // by the machine's clock
}

func (l *link) connect() {
	n := l.node
	dial, err := n.Host.Dialer()
	if err != nil {
		l.failed(err)
		return
	}
	_ = n.Persister.Commit()
	a := &attempt{link: l, requests: n.handshake(), patience: time.Duration(n.config.Replication.Timeout) * time.Second}
	a.ctx, l.cancel = context.WithCancel(context.Background())
	l.state, l.attempt, l.triedAt = connecting, a, n.now()
	n.visits.Go(func() {
		if err := a.run(dial); err != nil {
			_ = a.visit(func() { a.gaveUp(err) })
		}
	})
}

// handshake returns the requests. The primary may refuse any REPLCONF, if it is too old to know it.
func (n *Node) handshake() [][]string {
	settings := &n.config.Replication
	var requests [][]string
	switch {
	case settings.Password != "" && settings.User != "":
		requests = append(requests, []string{"AUTH", settings.User, settings.Password})
	case settings.Password != "":
		requests = append(requests, []string{"AUTH", settings.Password})
	}
	requests = append(requests, []string{"REPLCONF", "listening-port", strconv.Itoa(cmp.Or(settings.AnnouncePort, n.Host.Port()))})
	if settings.AnnounceIP != "" {
		requests = append(requests, []string{"REPLCONF", "ip-address", settings.AnnounceIP})
	}
	psync := []string{"PSYNC", "?", "-1"}
	if n.backlog != nil {
		psync = []string{"PSYNC", n.id, strconv.FormatInt(n.offset+1, 10)}
	}
	if n.failover.state == changingPlaces {
		psync = append(psync, "FAILOVER")
	}
	return append(requests,
		[]string{"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "redglass"},
		[]string{"REPLCONF", "version", "9.0.0"}, // or Valkey would not send the deadlines of fields
		psync)
}

// A refusal is an error that the primary has answered with.
type refusal struct{ request, reply string }

func (r refusal) Error() string { return fmt.Sprintf("it answers %s with %.200q", r.request, r.reply) }

// run is the whole attempt: dial, shake hands, take any snapshot, and hand the connection to the loop.
func (a *attempt) run(dial func(context.Context, string) (net.Conn, error)) (err error) {
	dialing, cancel := context.WithTimeout(a.ctx, a.patience)
	defer cancel()
	if a.conn, err = dial(dialing, a.link.primary.String()); err != nil {
		return err
	}
	keepOpen := context.AfterFunc(a.ctx, func() { a.conn.Close() }) // any failure ends the context
	a.in = bufio.NewReader(a)

	reply, err := a.shakeHands()
	if err != nil {
		return err
	}
	switch words := strings.Fields(reply); {
	case len(words) == 3 && words[0] == "+FULLRESYNC" && len(words[1]) == idLen:
		err = a.fullSync(words[1], words[2])
	case reply == "+CONTINUE":
	case len(words) == 2 && words[0] == "+CONTINUE" && len(words[1]) == idLen:
		err = a.visit(func() { a.link.node.continueAs(words[1]) })
	default:
		err = refusal{"PSYNC", reply}
	}
	if err = cmp.Or(err, a.conn.SetDeadline(time.Time{})); err != nil {
		return err
	}
	unwanted := a.visit(func() {
		keepOpen()
		input, _ := a.in.Peek(a.in.Buffered())
		err = a.link.node.Host.Adopt(a.conn, a.link.node.streamDB, input, func(c Client) bool {
			wanted := a.ctx.Err() == nil
			if wanted {
				a.link.established(c)
			}
			return wanted
		})
	})
	return cmp.Or(unwanted, err)
}

// shakeHands returns the reply to PSYNC. It waits for each reply, since Redis refuses a PSYNC while it
// has any to send.
func (a *attempt) shakeHands() (reply string, err error) {
	if err = a.visit(func() { a.link.state = shakingHands }); err != nil {
		return "", err
	}
	if reply, err = a.ask("PING"); err != nil {
		return "", err
	}
	if code, _, _ := strings.Cut(reply, " "); reply[0] == '-' && code != "-NOAUTH" && code != "-NOPERM" {
		return "", refusal{"PING", reply}
	}
	for _, request := range a.requests {
		if reply, err = a.ask(request...); err != nil {
			return "", err
		}
		if request[0] == "AUTH" && reply[0] == '-' {
			return "", refusal{"AUTH", reply}
		}
	}
	return reply, nil
}

func (a *attempt) ask(words ...string) (reply string, _ error) {
	if err := a.write(resp.AppendRequest(nil, words...)); err != nil {
		return "", err
	}
	return resp.ReadLine(a.in)
}

func (a *attempt) write(b []byte) error {
	err := a.conn.SetWriteDeadline(time.Now().Add(a.patience))
	if err == nil {
		_, err = a.conn.Write(b)
	}
	return err
}

// Read is what a.in reads from: the connection, with a time limit on each read.
func (a *attempt) Read(b []byte) (n int, err error) {
	if err = a.conn.SetReadDeadline(time.Now().Add(a.patience)); err == nil {
		n, err = a.conn.Read(b)
	}
	a.received.Add(int64(n))
	a.heardAt.Store(time.Now().UnixMilli())
	if errors.Is(err, io.EOF) {
		err = errors.New("it has closed the connection")
	}
	return n, err
}

// continueAs follows a partial resync. If the primary has a new ID, our replicas must learn of it.
func (n *Node) continueAs(id string) {
	if id != n.id {
		n.branch(id)
		n.dropReplicas("the stream has a new ID")
	}
}

func (a *attempt) fullSync(id, offsetText string) error {
	n := a.link.node
	offset, err := strconv.ParseUint(offsetText, 10, 63)
	if err != nil {
		return refusal{"PSYNC", "+FULLRESYNC " + id + " " + offsetText}
	}
	snapshot, err := a.snapshot()
	if err != nil {
		return err
	}
	defer a.keepAlive()()
	if err = a.Enter(); err == nil {
		n.Log.Info("Receiving the primary's snapshot", "primary", a.link.primary.String())
		var db int
		db, err = n.Persister.Receive(snapshot, a.size, a, func() {
			n.Forget()
			n.Host.DataReplaced()
		})
		n.Stats.InputBytes += a.received.Load()
		if err == nil {
			n.startAt(persist.Position{ID: id, Offset: int64(offset), DB: db})
		}
	}
	a.Leave()
	return err
}

func (a *attempt) snapshot() (io.Reader, error) {
	if err := a.visit(a.link.beginSync); err != nil {
		return nil, err
	}
	snapshot, size, err := openSnapshot(a.in)
	if err != nil {
		return nil, err
	}
	a.received.Store(int64(a.in.Buffered()))
	return snapshot, a.visit(func() { a.size = size })
}

// openSnapshot reads the line before one, and returns a reader that ends where it does.
func openSnapshot(in *bufio.Reader) (_ io.Reader, size int64, _ error) {
	head, err := resp.ReadLine(in)
	if err != nil {
		return nil, 0, err
	}
	length, err := strconv.ParseUint(head[1:], 10, 63)
	switch mark, isMarked := strings.CutPrefix(head, "$EOF:"); {
	case isMarked && len(mark) == idLen:
		return &markedReader{in: in, mark: []byte(mark)}, -1, nil
	case head[0] == '$' && err == nil:
		return io.LimitReader(in, int64(length)), int64(length), nil
	}
	return nil, 0, refusal{"PSYNC", head}
}

// keepAlive sends a newline each second, or the primary would give up on a long load.
func (a *attempt) keepAlive() (stop func()) {
	ticker, stopping, stopped := time.NewTicker(time.Second), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ticker.C:
				_ = a.write([]byte("\n")) // a read will fail too
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// gaveUp halts the link if another attempt could do no better, and otherwise has it try again.
func (a *attempt) gaveUp(err error) {
	l := a.link
	fault, isFault := errors.AsType[*disk.Fault](err)
	refused, isRefusal := errors.AsType[refusal](err)
	switch {
	case isFault && fault.Kind == disk.NoSuchDB:
		l.halt(`its snapshot uses ` + fault.Problem + `, which is beyond the setting "databases"`)
	case isFault && fault.Kind == disk.NoMemory:
		l.halt("its snapshot does not fit in memory: " + fault.Problem)
	case isFault && fault.Kind == disk.Unsupported:
		l.halt("its snapshot holds what Redglass does not support: " + fault.Problem)
	case isRefusal && refused.request != "PING" && l.node.failover.state == changingPlaces:
		l.node.abortFailover(err.Error())
	case isFault:
		l.failed(fmt.Errorf("its snapshot is damaged %w", err))
	default:
		l.failed(err)
	}
}

// A markedReader reads up to a mark, after which the primary sends nothing. So it holds back the last
// bytes that it has, until more come or they prove to be the mark.
type markedReader struct {
	in   io.Reader
	mark []byte
	held []byte
}

func (r *markedReader) Read(b []byte) (int, error) {
	switch {
	case bytes.Equal(r.held, r.mark):
		return 0, io.EOF
	case len(b) <= len(r.mark):
		return 0, io.ErrShortBuffer
	}
	have := copy(b, r.held)
	more, err := r.in.Read(b[have:])
	free := max(have+more-len(r.mark), 0)
	r.held = append(r.held[:0], b[free:have+more]...)
	return free, err
}
