package sentinel

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/internal/agenda"
	"github.com/redglass/redglass/resp"
)

// A sim is a network of machines with one clock. Real Sentinels run on some, and a model of Redis on
// the others. All that happens follows from the seed.
type sim struct {
	random *rand.Rand
	now    Millis
	agenda agenda.Agenda[Millis]

	nodes, sentinels []*machine
	maxDelay         Millis // of one message

	names map[string]string // what each resolves to

	timeline []string // events and faults
	observe  func(m *machine, event, text string)
	onSend   func(m *machine, args []string)
	tamper   func(*Sentinel) // runs before each tick and each request, to break the logic
}

const (
	dawn      Millis = 1_000_000
	groupName        = "cache"
)

// newSim starts a primary, its replicas, and sentinels that know only the primary.
func newSim(seed uint64, replicas, sentinels, quorum int, directives ...string) *sim {
	w := &sim{random: rand.New(rand.NewPCG(seed, 0)), now: dawn, maxDelay: 2}
	for i := range 1 + replicas {
		m := &machine{sim: w, ip: fmt.Sprint("10.0.0.", i+1), priority: 100}
		if w.nodes = append(w.nodes, m); i > 0 {
			m.follows = w.nodes[0]
		}
		m.start()
	}
	for i := range sentinels {
		m := &machine{sim: w, ip: fmt.Sprint("10.0.1.", i+1)}
		for _, d := range append([]string{
			fmt.Sprint("monitor cache 10.0.0.1 6379 ", quorum), "down-after-milliseconds cache 2000", "failover-timeout cache 5000",
		}, directives...) {
			m.disk = append(m.disk, strings.Fields(d))
		}
		w.sentinels = append(w.sentinels, m)
		m.start()
	}
	w.replicate()
	return w
}

func (w *sim) after(d Millis, do func()) { w.agenda.Add(w.now+d, do) }
func (w *sim) run(d Millis)              { w.agenda.Run(&w.now, d) }

func (w *sim) upTo(d Millis) Millis { return Millis(w.random.Int64N(int64(d) + 1)) }
func (w *sim) machines() []*machine { return slices.Concat(w.nodes, w.sentinels) }

func (w *sim) note(m *machine, text string) {
	w.timeline = append(w.timeline, fmt.Sprintf("%6d %s %s", w.now-dawn, m.ip, text))
}

func (w *sim) at(ip string) *machine {
	all := w.machines()
	return all[slices.IndexFunc(all, func(m *machine) bool { return m.ip == ip })]
}

// replicate lets each primary take a write, and each replica copy it if it can.
func (w *sim) replicate() {
	for _, m := range w.nodes {
		switch p := m.follows; {
		case !m.up:
		case p == nil:
			m.offset++
		case !m.halted && p.up && p.side == m.side && (p.follows == nil || p.linked) && w.now >= m.syncedAt:
			m.linked, m.linkedAt, m.offset = true, w.now, p.offset
		default:
			m.linked = false
		}
	}
	w.after(200, w.replicate)
}

// A machine runs a sentinel or a data node. It is its sentinel's World.
type machine struct {
	*sim
	ip          string
	up          bool
	life        int // counts its starts
	side        int // of a partition
	pausedUntil Millis
	skew        Millis
	wires       []*wire // from it and to it

	logic     *Sentinel
	disk      [][]string
	diskFails bool
	started   [][]string // scripts; the pid of each is its place, from 1
	killed    []int

	follows            *machine // nil in a primary; it survives a restart, as after CONFIG REWRITE
	linked, halted     bool
	loading            bool
	linkedAt, syncedAt Millis
	offset, priority   int
}

func (m *machine) start() {
	m.up, m.linked, m.linkedAt, m.pausedUntil = true, false, 0, 0
	m.life++
	if m.disk == nil {
		return
	}
	m.diskFails = false
	m.logic = New(m, m.random, Self{Port: 26379})
	m.logic.timing.info, m.logic.timing.tiltPeriod = 3000, 5000 // to fit more into a run
	if _, err := m.logic.Load(m.disk); err != nil {
		panic(err)
	}
	if err := m.logic.Start(); err != nil {
		panic(err)
	}
	life := m.life
	var tick func()
	tick = func() {
		switch {
		case !m.up || m.life != life:
		case m.now < m.pausedUntil:
			m.after(m.pausedUntil-m.now, tick)
		default:
			m.meddle()
			m.after(m.logic.Tick(), tick)
		}
	}
	m.after(m.upTo(100), tick)
}

func (m *machine) meddle() {
	if m.tamper != nil {
		m.tamper(m.logic)
	}
}

func (m *machine) kill() {
	m.up = false
	for _, c := range m.wires {
		if c.from == m {
			c.closed = true
		} else {
			c.reset()
		}
	}
	m.wires = nil
}

func (m *machine) Now() Millis             { return m.now + m.skew }
func (m *machine) Resolve(n string) string { return m.names[n] }
func (m *machine) CanRun(p string) bool    { return strings.HasPrefix(p, "/bin/") }
func (m *machine) KillScript(pid int)      { m.killed = append(m.killed, pid) }
func (m *machine) Warn(text string)        { m.note(m, text) }
func (m *machine) Crash()                  { panic("no test asks for a crash") }

func (m *machine) StartScript(argv []string) (int, error) {
	m.started = append(m.started, argv)
	return len(m.started), nil
}

func (m *machine) Store(state [][]string) error {
	if m.diskFails {
		return errors.New("the disk is full")
	}
	m.disk = state
	return nil
}

func (m *machine) Announce(_ slog.Level, name, text string) {
	if m.note(m, name+" "+text); m.observe != nil {
		m.observe(m, name, text)
	}
}

// A wire is a TCP connection. It keeps order, and a partition delays what is sent but loses nothing:
// an order from long ago may yet arrive.
type wire struct {
	from, to   *machine
	link       *Link
	out, back  lane
	closed     bool // at the sentinel's end
	cut        bool // at the other
	subscribed bool
}

type lane []func()

func (c *wire) carry(l *lane, receiver *machine, deliver func()) {
	w := c.from.sim
	var arrive func()
	arrive = func() {
		if c.from.side != c.to.side || w.now < receiver.pausedUntil {
			w.after(200+w.upTo(400), arrive)
			return
		}
		for arrived := len(*l); arrived > 0; arrived-- {
			(*l)[0]()
			*l = (*l)[1:]
		}
		if len(*l) > 0 {
			w.after(w.upTo(w.maxDelay), arrive)
		}
	}
	if *l = append(*l, deliver); len(*l) == 1 {
		w.after(w.upTo(w.maxDelay), arrive)
	}
}

func (c *wire) tell(f func()) {
	c.carry(&c.back, c.from, func() {
		if !c.closed {
			f()
		}
	})
}

func (c *wire) reset() {
	c.cut = true
	c.tell(c.link.Lost)
}

func (m *machine) Dial(to Address, link *Link) Conn {
	c := &wire{from: m, to: m.at(to.IP), link: link}
	m.adopt(c)
	c.carry(&c.out, c.to, func() {
		if !c.to.up {
			c.reset()
			return
		}
		c.to.adopt(c)
		c.tell(func() { link.Connected(m.ip) })
	})
	return c
}

func (m *machine) adopt(c *wire) {
	m.wires = append(slices.DeleteFunc(m.wires, func(c *wire) bool { return c.closed }), c)
}

func (c *wire) Close() { c.closed = true }

func (c *wire) Send(args []string) {
	if c.from.onSend != nil {
		c.from.onSend(c.from, args)
	}
	life := c.to.life
	c.carry(&c.out, c.to, func() {
		if !c.cut && c.to.up && c.to.life == life {
			reply := c.to.serve(c, args)
			c.tell(func() { c.link.Received(reply) })
		}
	})
}

func texts(elems ...string) (r resp.Reply) {
	for _, text := range elems {
		r.Elems = append(r.Elems, resp.Reply{Text: text})
	}
	return r
}

func (m *machine) serve(c *wire, args []string) resp.Reply {
	switch {
	case args[0] == "PING" && m.loading:
		return resp.Reply{Failed: true, Text: "LOADING the data"}
	case args[0] == "PING":
		return resp.Reply{Text: "PONG"}
	case m.logic != nil:
		return m.serveAsSentinel(args)
	case args[0] == "INFO":
		return resp.Reply{Text: m.info()}
	case args[0] == "SUBSCRIBE":
		c.subscribed = true
	case args[0] == "PUBLISH":
		message := texts("message", args[1], args[2])
		for _, other := range m.wires {
			if other.subscribed && !other.cut && !other.closed {
				other.tell(func() { other.link.Received(message) })
			}
		}
	case args[0] == "SLAVEOF" && args[1] == "NO":
		m.follows = nil
	case args[0] == "SLAVEOF" && m.follows != m.at(args[1]):
		m.follows, m.linked, m.linkedAt, m.syncedAt = m.at(args[1]), false, 0, m.now+300
	case args[0] == "CLIENT" && args[1] == "KILL":
		for _, other := range m.wires {
			if other != c && !other.cut && other.subscribed == (args[3] == "pubsub") {
				other.reset()
			}
		}
	}
	return resp.Reply{Text: "OK"}
}

func (m *machine) serveAsSentinel(args []string) resp.Reply {
	m.meddle()
	m.logic.readClock()
	switch args[0] {
	case "PUBLISH":
		m.logic.hearHello(args[2])
	case "SENTINEL":
		epoch, _ := parseEpoch(args[4])
		down, given := m.logic.opinion(args[2], args[3], vote{args[5], epoch})
		if given.leader == "" {
			given.leader = nobody
		}
		return texts(decimal(oneIf(down)), given.leader, decimal(given.epoch))
	}
	return resp.Reply{Text: "OK"}
}

func (m *machine) info() string {
	text := "run_id:" + m.ip + "-" + strconv.Itoa(m.life) + "\r\n"
	if m.follows == nil {
		text += "role:master\r\n"
	} else {
		text += fmt.Sprintf("role:slave\r\nmaster_host:%s\r\nmaster_port:6379\r\nslave_priority:%d\r\nslave_repl_offset:%d\r\n",
			m.follows.ip, m.priority, m.offset)
		if m.halted {
			text += "master_link_halted:1\r\n"
		}
		switch {
		case m.linked:
			text += "master_link_status:up\r\n"
		case m.linkedAt == 0:
			text += "master_link_status:down\r\nmaster_link_down_since_seconds:-1\r\n"
		default:
			text += fmt.Sprintf("master_link_status:down\r\nmaster_link_down_since_seconds:%d\r\n", (m.now-m.linkedAt)/1000)
		}
	}
	for i, r := range m.nodes {
		if r.follows == m && r.up && r.linked {
			text += fmt.Sprintf("slave%d:ip=%s,port=6379,state=online\r\n", i, r.ip)
		}
	}
	return text
}

// agreedPrimary returns the one primary, if every replica is linked to it and every sentinel names it.
func (w *sim) agreedPrimary() *machine {
	p := w.at(w.sentinels[0].logic.groups[0].address().IP)
	for _, m := range w.sentinels {
		if g := m.logic.groups[0]; g.primary.addr.IP != p.ip || g.failover != nil {
			return nil
		}
	}
	for _, m := range w.nodes {
		if m == p && m.follows != nil || m != p && (m.follows != p || !m.linked) {
			return nil
		}
	}
	return p
}
