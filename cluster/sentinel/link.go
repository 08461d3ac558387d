package sentinel

import "github.com/redglass/redglass/resp"

// A Conn is the World's end of a Link. After Close the Link ignores whatever it is told.
type Conn interface {
	Send(args []string)
	Close()
}

// A Link is one connection to an instance.
type Link struct {
	in      *instance
	conn    Conn
	up      bool
	localIP string

	openedAt, heardAt Millis
	pending           []func(resp.Reply) // what to do with each reply that is owed; nil for nothing
}

// maxPending stops probes from piling up on a link that does not answer.
const maxPending = 100

func (l *Link) isUp() bool    { return l != nil && l.up }
func (l *Link) current() bool { return l == l.in.commands || l == l.in.hellos }

// linked needs the subscription to have been accepted.
func (in *instance) linked() bool {
	return in.commands.isUp() && (in.role == peer || in.hellos.isUp() && len(in.hellos.pending) == 0)
}

// keepLinked opens the links that are missing, and closes those that have gone quiet. TCP alone can
// take minutes to notice that the other end has gone.
func (in *instance) keepLinked() {
	s := in.g.s
	old := func(l *Link) bool { return l != nil && s.since(l.openedAt) > s.timing.minLinkAge }
	if old(in.commands) && in.waitingSince != 0 && s.since(max(in.waitingSince, in.repliedAt)) > in.g.downAfter/2 {
		in.commands.close()
	}
	if old(in.hellos) && s.since(in.hellos.heardAt) > 3*s.timing.hello {
		in.hellos.close() // not even our own hellos arrive
	}

	needsHellos := in.hellos == nil && in.role != peer
	if in.commands != nil && !needsHellos || s.since(in.dialedAt) < in.g.pingPeriod()/2 {
		return
	}
	in.dialedAt = s.now
	if fresh, err := s.address(in.addr.Host, decimal(in.addr.Port)); err == nil && fresh.IP != "" {
		in.addr = fresh // a name may have moved
	}
	if in.addr.IP == "" || in.addr.Port == 0 {
		return
	}
	if in.commands == nil {
		in.commands = in.dial()
	}
	if needsHellos {
		in.hellos = in.dial()
	}
}

func (in *instance) dial() *Link {
	s := in.g.s
	l := &Link{in: in, openedAt: s.now, heardAt: s.now}
	l.conn = s.world.Dial(in.addr, l)
	return l
}

// Connected says that the link is open, and which address this end has.
func (l *Link) Connected(localIP string) {
	if !l.current() {
		return
	}
	in, s := l.in, l.in.g.s
	s.readClock()
	l.up, l.localIP = true, localIP
	switch user, password := in.credentials(); {
	case password != "" && user != "":
		l.send(nil, "AUTH", user, password)
	case password != "":
		l.send(nil, "AUTH", password)
	}
	name := "sentinel-" + s.id[:8]
	if l == in.hellos {
		l.send(nil, "CLIENT", "SETNAME", name+"-pubsub")
		l.send(func(r resp.Reply) {
			if r.Failed { // most likely for want of a password
				l.close()
			}
		}, "SUBSCRIBE", helloChannel)
		return
	}
	l.send(nil, "CLIENT", "SETNAME", name+"-cmd")
	in.pingedAt, in.infoAskedAt, in.helloSentAt = 0, 0, 0
	in.probe()
}

func (in *instance) credentials() (user, password string) {
	switch s := in.g.s; {
	case in.role != peer:
		return in.g.user, in.g.password
	case s.global.password != "":
		return s.global.user, s.global.password
	default:
		return "", s.Password
	}
}

func (l *Link) send(then func(resp.Reply), args ...string) {
	if renamed, ok := l.in.g.renamed[args[0]]; ok {
		args[0] = renamed
	}
	l.pending = append(l.pending, then)
	l.conn.Send(args)
}

// Received takes the next reply or message.
func (l *Link) Received(r resp.Reply) {
	if !l.current() {
		return
	}
	s := l.in.g.s
	s.readClock()
	l.heardAt = s.now
	switch {
	case l == l.in.hellos && len(r.Elems) == 3 && r.Elems[0].Text == "message":
		s.hearHello(r.Elems[2].Text)
	case len(l.pending) == 0:
		l.close() // no later reply could be matched to its request
	default:
		then := l.pending[0]
		l.pending = l.pending[1:]
		if then != nil {
			then(r)
		}
	}
}

// Lost says that the link has closed, or could not be opened.
func (l *Link) Lost() {
	if l.current() {
		l.in.g.s.readClock()
		l.close()
	}
}

func (l *Link) close() {
	if l == nil {
		return
	}
	l.conn.Close()
	if in := l.in; l == in.hellos {
		in.hellos = nil
	} else {
		in.commands = nil
		in.await()
	}
}

func (in *instance) hangUp() {
	in.commands.close()
	in.hellos.close()
	in.dialedAt = 0
}
