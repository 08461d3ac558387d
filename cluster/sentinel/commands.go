package sentinel

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/glob"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
)

// A handler is given the arguments after the subcommand's name.
type handler func(w *resp.Writer, args []string) error

// Commands returns SENTINEL, and ROLE and PUBLISH as a sentinel has them.
func (s *Sentinel) Commands() []command.Family {
	run := func(h handler, skip int) func(*command.Call) error {
		return func(call *command.Call) error {
			s.readClock()
			var args []string
			for _, arg := range call.Args[skip:] {
				args = append(args, string(arg))
			}
			return h(call.Reply, args)
		}
	}
	sub := func(name string, arity int, h handler, syntax, summary string) *command.Spec {
		return &command.Spec{Name: name, Arity: arity, Flags: command.Admin, Run: run(h, 2), Syntax: syntax, Summary: summary}
	}
	const always = command.Loading | command.Stale | command.Fast
	return []command.Family{{Group: "sentinel", Specs: []*command.Spec{
		{Name: "sentinel", Arity: -2, Flags: command.Admin, Summary: "Ask and instruct a sentinel.", Subcommands: []*command.Spec{
			sub("get-master-addr-by-name", 3, s.primaryAddress, "name", "Get the address of a group's primary."),
			sub("masters", 2, s.listPrimaries, "", "Describe every primary."),
			sub("master", 3, s.onGroup((*group).describePrimary), "name", "Describe a primary."),
			sub("replicas", 3, s.onGroup((*group).listReplicas), "name", "Describe a primary's replicas."),
			sub("slaves", 3, s.onGroup((*group).listReplicas), "name", "The older name of REPLICAS."),
			sub("sentinels", 3, s.onGroup((*group).listPeers), "name", "Describe the other sentinels of a primary."),
			sub("ckquorum", 3, s.onGroup((*group).checkQuorum), "name", "Check that enough sentinels answer for a failover."),
			sub("info-cache", -3, s.infoCache, "name...", "Get the last INFO of primaries and their replicas."),
			sub("myid", 2, s.myID, "", "Get this sentinel's id."),
			sub("pending-scripts", 2, s.pendingScripts, "", "List the scripts that are running or waiting."),
			sub("is-master-down-by-addr", 6, s.answerPeer, "ip port epoch runid", "Get an opinion of a primary, and with a run id a vote."),
			sub("failover", 3, s.onGroup((*group).forceFailover), "name", "Replace a primary now, with no election."),
			sub("monitor", 6, s.monitorCommand, "name ip port quorum", "Start to watch a primary."),
			sub("remove", 3, s.onGroup((*group).remove), "name", "Stop watching a primary."),
			sub("reset", 3, s.resetCommand, "pattern", "Forget the replicas and sentinels of the primaries that match."),
			sub("set", -5, s.onGroup((*group).setCommand), "name <option value>...", "Change a group's settings: all of them, or none."),
			sub("config", -4, s.configCommand, "<GET pattern...|SET <option value>...>", "Read or change the settings of the sentinel itself."),
			sub("flushconfig", 2, func(w *resp.Writer, _ []string) error { return s.storeAndReply(w) }, "", "Write the configuration file."),
			sub("debug", -2, s.debugCommand, "[<period milliseconds>...]", "Read or change the protocol's periods."),
			sub("simulate-failure", -3, s.simulateFailure, "<CRASH-AFTER-ELECTION|CRASH-AFTER-PROMOTION|HELP>...", "Crash in the next failover."),
		}},
	}}, {Group: "server", Specs: []*command.Spec{
		{Name: "role", Arity: 1, Flags: always | command.NoScript, Categories: command.CatAdmin | command.CatDangerous,
			Run: run(s.roleCommand, 1), Summary: "Learn that this is a sentinel, and what it watches."},
		{Name: "publish", Arity: 3, Flags: always | command.PubSub, Group: "pubsub",
			Run: run(s.publishCommand, 1), Syntax: "channel message", Summary: "Hand over a hello message."},
	}}}
}

func (s *Sentinel) onGroup(h func(*group, *resp.Writer, []string) error) handler {
	return func(w *resp.Writer, args []string) error {
		g := s.group(args[0])
		if g == nil {
			return command.Error("ERR No such master with that name")
		}
		return h(g, w, args[1:])
	}
}

const errNotStored command.Error = "ERR Failed to save config file. Check server logs."

// storeAndReply ends a change. As in Redis, that stays in force even if it cannot be stored.
func (s *Sentinel) storeAndReply(w *resp.Writer) error {
	if s.store() != nil {
		return errNotStored
	}
	w.OK()
	return nil
}

func (s *Sentinel) publishCommand(w *resp.Writer, args []string) error {
	if args[0] != helloChannel {
		return command.Error("ERR Only HELLO messages are accepted by Sentinel instances.")
	}
	s.hearHello(args[1])
	w.Int(1)
	return nil
}

func (s *Sentinel) answerPeer(w *resp.Writer, args []string) error {
	if _, err := command.ParseInt([]byte(args[1])); err != nil {
		return err
	}
	epoch, err := command.ParseInt([]byte(args[2]))
	if err != nil {
		return err
	}
	down, given := s.opinion(args[0], args[1], vote{args[3], Epoch(epoch)})
	w.Array(3)
	w.Int(oneIf(down))
	w.BulkString(cmp.Or(given.leader, nobody))
	w.Int64(int64(given.epoch))
	return nil
}

// opinion answers is-master-down-by-addr.
func (s *Sentinel) opinion(host, port string, asked vote) (down bool, given vote) {
	addr, err := s.address(host, port)
	i := slices.IndexFunc(s.groups, func(g *group) bool { return g.primary.addr.same(addr) })
	if err != nil || i < 0 {
		return false, vote{}
	}
	g := s.groups[i]
	if asked.leader != nobody {
		if asked.epoch.valid() && isWord(asked.leader) {
			g.considerVoting(asked)
		}
		given = g.vote
	}
	return g.primary.down && !s.tilted(), given
}

func (g *group) forceFailover(w *resp.Writer, _ []string) error {
	switch {
	case g.failover != nil:
		return command.Error("INPROG Failover already in progress")
	case g.bestReplica() == nil:
		return command.Error("NOGOODSLAVE No suitable replica to promote")
	case g.stand(true) != nil:
		return errNotStored
	}
	w.OK()
	return nil
}

func (g *group) checkQuorum(w *resp.Writer, _ []string) error {
	usable := 1
	for _, p := range g.peers {
		usable += oneIf(!p.down)
	}
	var lacks []string
	if usable < g.quorum {
		lacks = append(lacks, "Not enough available Sentinels to reach the specified quorum for this master")
	}
	if usable < g.majority() {
		lacks = append(lacks, "Not enough available Sentinels to reach the majority and authorize a failover")
	}
	if lacks != nil {
		return command.Error(fmt.Sprintf("NOQUORUM %d usable Sentinels. %s", usable, strings.Join(lacks, ". ")))
	}
	w.Status(fmt.Sprintf("OK %d usable Sentinels. Quorum and failover authorization can be reached", usable))
	return nil
}

func (s *Sentinel) monitorCommand(w *resp.Writer, args []string) error {
	quorum, isInt := scalar.ParseInt([]byte(args[3]))
	if !isInt {
		return command.Error("ERR Invalid quorum")
	}
	if _, isInt := scalar.ParseInt([]byte(args[2])); !isInt {
		return command.Error("ERR Invalid port")
	}
	if addr, err := s.address(args[1], "0"); quorum > 0 && (errors.Is(err, errHost) || addr.IP == "") {
		return command.Error("ERR Invalid IP address or hostname specified")
	}
	g, err := s.monitor(args[0], args[1], args[2], args[3])
	if err != nil {
		return command.Errorf("%v", err)
	}
	g.vote.epoch = s.epoch // we may have voted in it, before a SENTINEL REMOVE
	defer g.announceMonitor()
	return s.storeAndReply(w)
}

func (g *group) remove(w *resp.Writer, _ []string) error {
	g.primary.announce(warning, "-monitor")
	g.reset()
	g.s.groups = slices.DeleteFunc(g.s.groups, func(other *group) bool { return other == g })
	return g.s.storeAndReply(w)
}

func (s *Sentinel) resetCommand(w *resp.Writer, args []string) error {
	n := 0
	for _, g := range s.groups {
		if glob.Match([]byte(args[0]), []byte(g.name)) {
			g.primary.addr = g.address() // a promotion cannot be taken back
			g.reset()
			g.primary.announce(warning, "+reset-master")
			n++
		}
	}
	if n > 0 {
		s.storeOrRetry()
	}
	w.Int(n)
	return nil
}

func (g *group) setCommand(w *resp.Writer, args []string) error {
	next := g.groupSettings
	next.renamed = maps.Clone(next.renamed)
	var changes [][]string
	for len(args) > 0 {
		taken, err := next.change(g.s, args)
		if err != nil {
			return err
		}
		changes, args = append(changes, args[:taken]), args[taken:]
	}
	if next.user != g.user || next.password != g.password {
		for _, in := range append(slices.Clone(g.replicas), g.primary) {
			in.hangUp()
		}
	}
	g.groupSettings = next
	for _, change := range changes {
		if strings.EqualFold(change[0], "auth-pass") {
			change[1] = "******"
		}
		g.primary.announce(warning, "+set", change...)
	}
	return g.s.storeAndReply(w)
}

// change applies the first option of SENTINEL SET, and says how many arguments that took.
func (o *groupSettings) change(s *Sentinel, args []string) (taken int, _ error) {
	name := strings.ToLower(args[0])
	invalid := func(value string) error {
		return command.Errorf("Invalid argument '%s' for SENTINEL SET '%s'", value, args[0])
	}
	if name == "rename-command" && len(args) >= 3 {
		if args[1] == "" || args[2] == "" {
			return 0, invalid("")
		}
		o.rename(args[1], args[2])
		return 3, nil
	}
	script := map[string]string{"notification-script": "Notification", "client-reconfig-script": "Client reconfiguration"}[name]
	switch option, found := lookUp(append(o.table(s.world), number("quorum", &o.quorum, 1, math.MaxInt32)), name); {
	case !found || len(args) < 2:
		return 0, command.Errorf("Unknown option or number of arguments for SENTINEL SET '%s'", args[0])
	case script != "" && s.global.denyScripts:
		return 0, command.Error("ERR Reconfiguration of scripts path is denied for security reasons. " +
			"Check the deny-scripts-reconfig configuration directive in your Sentinel configuration")
	case option.set(args[1]):
		return 2, nil
	case script != "":
		return 0, command.Errorf("%s script seems non existing or non executable", script)
	default:
		return 0, invalid(args[1])
	}
}

func configurable(global *globalSettings, logLevel *string) []setting {
	level := text("loglevel", logLevel, nil)
	level.set = func(value string) bool {
		*logLevel = strings.ToLower(value)
		return slices.Contains([]string{"debug", "verbose", "notice", "warning", "nothing"}, *logLevel)
	}
	return append(global.mutable(), level)
}

func (s *Sentinel) configCommand(w *resp.Writer, args []string) error {
	switch {
	case strings.EqualFold(args[0], "set") && len(args) >= 3:
		return s.configSet(w, args[1:])
	case !strings.EqualFold(args[0], "get"):
		return command.Error("ERR Only SENTINEL CONFIG GET <param> [<param> <param> ...] / SET <param> <value> [<param> <value> ...] are supported.")
	}
	var found fields
	left := configurable(&s.global, &s.LogLevel)
	for _, pattern := range args[1:] {
		left = slices.DeleteFunc(left, func(o setting) bool {
			matches := glob.MatchFold([]byte(pattern), []byte(o.name))
			found.addIf(matches, o.name, o.get())
			return matches
		})
	}
	found.write(w)
	return nil
}

func (s *Sentinel) configSet(w *resp.Writer, args []string) error {
	next, level, seen := s.global, s.LogLevel, map[string]bool{}
	for pair := range slices.Chunk(args, 2) {
		switch o, found := lookUp(configurable(&next, &level), pair[0]); {
		case !found:
			return command.Errorf("Invalid argument '%s' to SENTINEL CONFIG SET", pair[0])
		case seen[o.name]:
			return command.Errorf("Duplicate argument '%s' to SENTINEL CONFIG SET", pair[0])
		case len(pair) == 1:
			return command.Errorf("Missing argument '%s' value", pair[0])
		case !o.set(pair[1]):
			return command.Errorf("Invalid value '%s' to SENTINEL CONFIG SET '%s'", pair[1], pair[0])
		default:
			seen[o.name] = true
		}
	}
	var peers []*instance
	for _, g := range s.groups {
		peers = append(peers, g.peers...)
		for in := range g.instances() {
			if in.addr.IP == "" && !next.resolveHostnames { // the file would not load
				return command.Errorf("resolve-hostnames is needed while '%s' has no known address", in.addr.Host)
			}
		}
	}
	if next.user != s.global.user || next.password != s.global.password {
		for _, p := range peers {
			p.hangUp()
		}
	}
	s.global, s.LogLevel = next, level
	return s.storeAndReply(w)
}

func (s *Sentinel) debugCommand(w *resp.Writer, args []string) error {
	next := s.timing
	if len(args) == 0 {
		var all fields
		for _, o := range next.settings() {
			all.add(o.name, o.get())
		}
		all.write(w)
		return nil
	}
	for pair := range slices.Chunk(args, 2) {
		switch o, found := lookUp(next.settings(), pair[0]); {
		case !found || len(pair) == 1:
			return command.Errorf("Unknown option or number of arguments for SENTINEL DEBUG '%s'", pair[0])
		case !o.set(pair[1]):
			return command.Errorf("Invalid argument '%s' for SENTINEL DEBUG '%s'", pair[1], pair[0])
		}
	}
	s.timing = next
	w.OK()
	return nil
}

func (s *Sentinel) simulateFailure(w *resp.Writer, args []string) error {
	s.crashes = 0
	for _, arg := range args {
		switch strings.ToLower(arg) {
		case "crash-after-election":
			s.crashes |= afterElection
		case "crash-after-promotion":
			s.crashes |= afterPromotion
		case "help":
			writeList(w, "crash-after-election", "crash-after-promotion")
			return nil
		default:
			return command.Error("ERR Unknown failure simulation specified")
		}
	}
	w.OK()
	return nil
}
