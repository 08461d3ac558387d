package sentinel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A sentinel's settings and its memory are the same thing: the lines of sentinel.conf that start with
// "sentinel". Here a directive is the rest of such a line.

// Load takes the directives, in any order. With an error it says which one is at fault.
func (s *Sentinel) Load(directives [][]string) (faulty int, _ error) {
	// Whether names resolve must be known before a group is made, and a group before its settings.
	passOf := func(d []string) int {
		if _, global := lookUp(s.settings(), d[0]); global {
			return 0
		} else if strings.EqualFold(d[0], "monitor") {
			return 1
		}
		return 2
	}
	for pass := range 3 {
		for i, d := range directives {
			if passOf(d) != pass {
				continue
			}
			if err := s.load(strings.ToLower(d[0]), d[1:]); err != nil {
				return i, err
			}
		}
	}
	for _, g := range s.groups {
		s.epoch = max(s.epoch, g.configEpoch, g.vote.epoch)
	}
	return 0, nil
}

const errDirective problem = "unknown directive, or the wrong number of arguments"

func (s *Sentinel) load(name string, args []string) error {
	if o, found := lookUp(s.settings(), name); found && len(args) == 1 {
		return o.load(args[0])
	}
	switch {
	case name == "monitor" && len(args) == 4:
		_, err := s.monitor(args[0], args[1], args[2], args[3])
		return err
	case name == "monitor" || len(args) < 2:
		return errDirective
	case s.group(args[0]) == nil:
		return problem("No such master with specified name.")
	}
	return s.group(args[0]).load(name, args[1:])
}

// load does not repeat a bad value, which might be a password.
func (o setting) load(value string) error {
	switch {
	case o.set(value):
		return nil
	case strings.HasSuffix(o.name, "-script"):
		return fmt.Errorf("%s: there is no such file, or it is not executable", o.name)
	default:
		return fmt.Errorf("%s: the value is malformed or out of range", o.name)
	}
}

func (g *group) load(name string, args []string) error {
	if o, found := lookUp(g.settings(), name); found && len(args) == 1 {
		return o.load(args[0])
	}
	switch {
	case name == "primary-reboot-down-after-period": // as Valkey writes it
		return g.load("master-reboot-down-after-period", args)
	case name == "rename-command" && len(args) == 2:
		g.rename(args[0], args[1])
	case (name == "known-replica" || name == "known-slave") && len(args) == 2:
		addr, err := g.s.address(args[0], args[1])
		if err != nil {
			return err
		}
		g.addReplica(addr)
	case name == "known-sentinel" && len(args) == 2: // an old form, with no id: its hello will bring one
	case name == "known-sentinel" && len(args) == 3:
		addr, err := g.s.address(args[0], args[1])
		if err != nil {
			return err
		}
		if id := args[2]; id != g.s.id && find(g.peers, withID(id)) == nil {
			g.addPeer(id, addr)
		}
	default:
		return errDirective
	}
	return nil
}

func (s *Sentinel) monitor(name, host, port, quorum string) (*group, error) {
	needed, err := strconv.Atoi(quorum)
	if err != nil || needed < 1 {
		return nil, problem("Quorum must be 1 or greater.")
	}
	addr, err := s.address(host, port)
	switch {
	case err != nil:
		return nil, err
	case s.group(name) != nil:
		return nil, problem("Duplicate master name.")
	case !isWord(name):
		return nil, problem("A master's name cannot be empty, or hold a space, a comma or a control character.")
	}
	g := &group{s: s, name: name, groupSettings: groupSettings{
		quorum: needed, downAfter: s.timing.downAfter, failoverTimeout: s.timing.failoverTimeout, parallelSyncs: 1,
		renamed: map[string]string{},
	}}
	g.primary = g.newInstance(primary, addr)
	s.groups = append(s.groups, g)
	return g, nil
}

// state returns the directives that Load needs to make this sentinel again.
func (s *Sentinel) state() (directives [][]string) {
	add := func(words ...string) { directives = append(directives, words) }
	addSettings := func(settings []setting, group ...string) {
		for _, o := range settings {
			if value := o.get(); value != "" && (value != "0" || o.name != "announce-port" && o.name != "master-reboot-down-after-period") {
				add(slices.Concat([]string{o.name}, group, []string{value})...)
			}
		}
	}
	host := func(a Address) string {
		if s.global.resolveHostnames {
			return a.Host
		}
		return cmp.Or(a.IP, a.Host)
	}
	addSettings(s.settings())
	for _, g := range s.groups {
		current := g.address()
		add("monitor", g.name, host(current), decimal(current.Port), decimal(g.quorum))
		addSettings(g.settings(), g.name)
		for _, from := range slices.Sorted(maps.Keys(g.renamed)) {
			add("rename-command", g.name, from, g.renamed[from])
		}
		for in := range g.instances() {
			if in.role == peer {
				add("known-sentinel", g.name, host(in.addr), decimal(in.addr.Port), in.runID)
			} else if in.addr != current { // in the midst of a failover, the old primary is one
				add("known-replica", g.name, host(in.addr), decimal(in.addr.Port))
			}
		}
	}
	return directives
}
