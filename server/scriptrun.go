package server

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/redglass/redglass/cluster/replication"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/command/script"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/server/acl"
)

// A scriptRun is the script or function that is running, and its script.Host. It is Redis's script.c.
//
// Nothing can be rolled back, so a script is all or nothing only if it is never stopped once it has
// written. Until its first write, it is refused one for want of memory or of a disk, and it can be
// killed. From then on it is let finish.
//
// After busy-reply-threshold it is *busy*: it lets the loop take a turn every so often, in which
// nearly every command is answered with an error.
type scriptRun struct {
	server *Server
	script *script.Script // nil if none is running
	scriptState

	stopAsked atomic.Bool // by another goroutine, whose letter the loop cannot read unless the script is busy
}

type scriptState struct {
	outer, inner *command.Call // EVAL's or the like, and that of its commands

	readOnly bool
	wrote    bool
	targets  keyspace.Audience
	slot     slot.Slot // of its keys, in a cluster
	hasSlot  bool

	// failed is the error of its latest command that had one. It has yet to be counted, since it
	// will be anyway if it becomes the script's own.
	failed error

	started, served time.Time // zero until it is first interrupted, and until it is busy
	killed          bool
	after           []func() // are posted to the loop when it ends
}

const (
	serveEvery = time.Millisecond

	// stopPatience is how long a script may hold up a signal before it counts as busy.
	stopPatience = time.Second
)

func (r *scriptRun) start(call *command.Call, s *script.Script, keys int) error {
	readOnly := call.Spec.Flags&command.ReadOnly != 0
	if err := r.checkDeclared(s.Flags, readOnly); err != nil {
		return err
	}
	r.script, r.outer, r.inner = s, call, call.Nest()
	r.inner.InScript = true
	r.server.cron.heap.scriptRuns++
	r.readOnly, r.targets = readOnly || s.Flags&script.NoWrites != 0, keyspace.ToAll
	if r.hasSlot = call.InCluster && keys > 0; r.hasSlot {
		r.slot = slot.Of(call.Args[3])
	}
	err := r.server.scripts.Run(s, call.Args[3:3+keys], call.Args[3+keys:], r, call.Reply)
	if _, relayed := err.(script.Relayed); !relayed { //nolint:errorlint // it is never wrapped
		_ = r.noteFailure(nil)
	}
	for _, f := range r.after {
		r.server.loop.Post(f)
	}
	r.script, r.scriptState = nil, scriptState{}
	return err
}

// checkDeclared judges a script by its flags. The dispatcher has too, but in a transaction the
// script may have been another then.
func (r *scriptRun) checkDeclared(flags script.Flags, readOnly bool) error {
	switch s := r.server; {
	case flags&script.Undeclared != 0:
		return s.replication.Refusal(0) // it does not say allow-stale
	case flags&script.NoCluster != 0 && s.cluster != nil:
		return command.Error("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	case flags&script.NoWrites != 0:
	case s.persister.WritesRefused():
		return s.persister.Refusal()
	case readOnly:
		return command.Error("ERR Can not execute a script with write flag using *_ro command.")
	case s.dispatcher.noRoom == nil || flags&script.AllowOOM != 0:
	case s.dispatcher.noRoom != errMaxMemory: //nolint:errorlint // it is never wrapped
		return s.dispatcher.noRoom
	default:
		return command.Error("OOM allow-oom flag is not set on the script, can not run it when used memory > 'maxmemory'")
	}
	return nil
}

// Call runs one of the script's commands.
func (r *scriptRun) Call(args [][]byte, reply *resp.Writer) error {
	s := r.server
	spec := s.commands.Lookup(args)
	err := r.check(spec, args)
	if err == nil && s.cluster != nil {
		err = r.route(spec, args)
	}
	if err != nil {
		if spec = s.commands.Resolve(args); spec != nil {
			s.observer.rejected(spec)
		}
		return r.noteFailure(err)
	}
	r.wrote = r.wrote || spec.Flags&command.Write != 0
	r.inner.Spec, r.inner.Args, r.inner.Reply = spec, args, reply
	if r.targets == keyspace.ToAll {
		err = s.dispatcher.invoke(r.inner, fromScript)
	} else {
		s.keyspace.Effects.Confine(r.targets, func() { err = s.dispatcher.invoke(r.inner, fromScript) })
	}
	if err != nil {
		return r.noteFailure(err)
	}
	return nil
}

func (r *scriptRun) noteFailure(err error) error {
	if r.failed != nil {
		r.server.observer.errorReplied(r.failed.Error())
	}
	r.failed = err
	return err
}

// check is dispatcher.check for a script's command. It evicts nothing: no key may go from under a script.
func (r *scriptRun) check(spec *command.Spec, args [][]byte) error {
	s, d := r.server, &r.server.dispatcher
	switch {
	case spec == nil && s.commands.Resolve(args) == nil:
		return command.Error("ERR Unknown Redis command called from script")
	case spec == nil:
		return command.Error("ERR Wrong number of args calling Redis command from script")
	case spec.Flags&command.NoScript != 0:
		return command.Error("ERR This Redis command is not allowed from script")
	}
	if err := d.current.permit(spec, args, fromScript); err != nil {
		return err
	}
	switch {
	case r.readOnly && spec.Flags&(command.Write|command.MayReplicate) != 0:
		return command.Error("ERR Write commands are not allowed from read-only scripts.")
	case s.replication.Restricts() && r.checkRole(spec.Flags) != nil:
		return r.checkRole(spec.Flags)
	case spec.Flags&command.DenyOOM != 0 && s.mem.Room(0) != nil:
		return command.OutOfMemory{Cause: s.mem.Room(0)}
	case r.wrote:
	case spec.Flags&command.Write != 0 && s.persister.WritesRefused():
		return s.persister.Refusal()
	case spec.Flags&command.DenyOOM != 0 && r.script.Flags&script.AllowOOM == 0:
		return d.noRoom
	}
	return nil
}

// checkRole is for a replica, or a primary that needs replicas.
func (r *scriptRun) checkRole(flags command.Flags) error {
	s := r.server
	switch err := s.replication.Refusal(flags); {
	case s.dispatcher.current.role == ourPrimary, r.wrote && !s.keyspace.Following:
		return nil
	case errors.Is(err, replication.ErrStale):
		return command.Error("ERR Can not execute the command on a stale replica")
	default:
		return err
	}
}

// Permits is redis.acl_check_cmd.
func (r *scriptRun) Permits(args [][]byte) (known, permitted bool) {
	spec := r.server.commands.Lookup(args)
	return spec != nil, spec != nil && r.server.dispatcher.current.login.user.Check(spec, args).Reason == acl.Allowed
}

// Propagate is redis.set_repl.
func (r *scriptRun) Propagate(to keyspace.Audience) { r.targets = to }

// Interrupt goes by the machine's own clock, since the server's stands still during a script. That
// is first read here, so a short script costs no reading.
func (r *scriptRun) Interrupt() error {
	s := r.server
	if r.started.IsZero() {
		r.started = time.Now()
	}
	if r.served.IsZero() && r.overdue() || !r.served.IsZero() && time.Since(r.served) >= serveEvery {
		if r.served.IsZero() {
			s.Log.Warn("A script is slow, and other clients now get BUSY; "+r.killer()+" ends it", "script", r.script.Name, "ms", r.elapsed().Milliseconds())
		}
		s.dispatcher.serveOthers()
		r.served = time.Now()
	}
	switch {
	case s.stopping:
		return errors.New("the server is shutting down")
	case r.killed:
		return errors.New("Script killed by user with SCRIPT KILL...") //nolint:staticcheck,revive // Redis's words, for a function too
	}
	return nil
}

func (r *scriptRun) elapsed() time.Duration { return time.Since(r.started) }

func (r *scriptRun) overdue() bool {
	threshold, elapsed := int64(r.server.config.BusyReplyThreshold), r.elapsed()
	return threshold > 0 && elapsed.Milliseconds() >= threshold || elapsed >= stopPatience && r.stopAsked.Load()
}

// killer is the command that ends it.
func (r *scriptRun) killer() string {
	if r.script.IsFunction() {
		return "FUNCTION KILL"
	}
	return "SCRIPT KILL"
}

func (r *scriptRun) kill(call *command.Call, function bool) error {
	switch {
	case r.script == nil:
		return command.Error("NOTBUSY No scripts in execution right now.")
	case r.wrote:
		return command.Error("UNKILLABLE Sorry the script already executed write commands against the dataset. You can either wait " +
			"the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.")
	case r.script.IsFunction() != function:
		return r.server.scripts.busyError()
	}
	r.killed = true
	r.server.Log.Info("A script is killed at a client's request", "script", r.script.Name)
	call.Reply.OK()
	return nil
}
