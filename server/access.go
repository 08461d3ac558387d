package server

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/info"
	"github.com/redglass/redglass/server/acl"
)

// access is who may do what. The rules are package acl's; this file holds clients to them, and
// aclcmd.go has the ACL command.
type access struct {
	server      *Server
	users       *acl.Users
	defaultUser *acl.User
	log         acl.Log
}

// A login is who a client is. Until it has authenticated, that is the default user.
type login struct {
	user          *acl.User
	authenticated bool
	sortsByAnyKey bool // as of the latest SORT that was checked
}

func (a *access) init(s *Server) error {
	cfg := s.config
	a.server, a.users = s, acl.New(s.commands, cfg.RequirePass)
	a.defaultUser, a.users.AllChannels = a.users.Get(acl.DefaultName), cfg.ACLPubSubDefault == "allchannels"
	var err error
	switch {
	case cfg.ACLFile == "":
		err = a.users.Load(cfg.Users, cfg.RequirePass)
	case len(cfg.Users) > 0:
		err = errors.New("aclfile and user directives cannot be used together: define all users in one place")
	default:
		err = a.loadFile()
	}
	if err == nil && cfg.RequirePass != "" && a.defaultUser.Open() {
		s.Log.Warn("requirepass has no effect, since the rules of the default user say nopass")
	}
	return err
}

func (a *access) loadFile() error {
	cfg := a.server.config
	text, err := readSmallFile(cfg.Path(cfg.ACLFile))
	if err != nil {
		return fmt.Errorf("aclfile: %w", err)
	}
	definitions, err := acl.ParseFile(cfg.ACLFile, string(text))
	if err != nil {
		return err
	}
	return a.users.Load(definitions, cfg.RequirePass)
}

// reconfigure follows a CONFIG SET.
func (a *access) reconfigure(old, cfg *config.Config) {
	a.users.AllChannels = cfg.ACLPubSubDefault == "allchannels"
	if cfg.RequirePass != old.RequirePass {
		a.defaultUser.SetPassword(cfg.RequirePass)
	}
}

// expel closes the clients whose user has gone, or may no longer hear what they have subscribed to.
// It looks at those of one user, or with nil at all.
func (a *access) expel(of *acl.User) {
	for _, c := range a.server.clients {
		if user := c.login.user; (of == nil || user == of) && (user.Removed() || !c.mayGoOnListening()) {
			c.detach()
			c.disconnect()
		}
	}
}

func (c *client) mayGoOnListening() bool {
	for kind, names := range c.subscriptions.names {
		for name := range names.m {
			if !c.login.user.MayListen(name, subscriptionKind(kind) == toPattern) {
				return false
			}
		}
	}
	return true
}

// logOut makes the client what a new one is.
func (c *client) logOut() {
	user := c.server.access.defaultUser
	c.login = login{user: user, authenticated: user.Open()}
}

func (c *client) mustAuthenticate() bool { return !c.login.authenticated && !c.login.user.Open() }

// authenticate leaves the client as it was if it fails.
func (c *client) authenticate(call *command.Call, name, password []byte) error {
	user := c.server.access.users.Authenticate(name, password)
	if user == nil {
		c.logDenial(acl.Denial{Reason: acl.BadPassword, Object: string(call.Args[0]), User: string(name)}, fromClient)
		return command.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	c.login = login{user: user, authenticated: true}
	return nil
}

// permit returns an error if the client may not run a command. Every request comes here, so it is
// one test, and is inlined. Commands about the server always go on, as a setting may forbid them.
func (c *client) permit(spec *command.Spec, args [][]byte, from origin) error {
	if spec.Categories&(c.login.user.Doubtful|command.CatAdmin) == 0 {
		return nil
	}
	return c.checkRights(spec, args, from)
}

func (c *client) checkRights(spec *command.Spec, args [][]byte, from origin) error {
	if err := c.checkEnabled(spec); err != nil {
		return err
	}
	user := c.login.user
	verdict := user.Check(spec, args)
	if verdict.Reason == acl.Allowed {
		c.login.sortsByAnyKey = strings.HasPrefix(spec.Name, "sort") && user.MayReadEveryKey(spec, args)
		return nil
	}

	// Only the log names a key or a channel: a client's errors may be seen by many.
	denial, why := acl.Denial{Reason: verdict.Reason, Object: spec.Name, User: user.Name()}, explain(user, spec, args, verdict)
	if verdict.Reason != acl.BadCommand {
		denial.Object, why = string(args[verdict.Arg]), "No permissions to access a "+verdict.Reason.String()
	}
	c.logDenial(denial, from)
	switch from {
	case fromScript:
		return command.Error("ERR ACL failure in script: " + why)
	case fromTransaction:
		return command.Error("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
			"This command is no longer allowed for the following reason: no permission to " + [...]string{
			acl.BadCommand: "execute the command or subcommand",
			acl.BadKey:     "touch the specified keys",
			acl.BadChannel: "access one of the channels used as arguments",
		}[verdict.Reason])
	}
	return command.Error("NOPERM " + why)
}

func explain(user *acl.User, spec *command.Spec, args [][]byte, v acl.Verdict) string {
	if v.Reason == acl.BadCommand {
		return fmt.Sprintf("User %s has no permissions to run the '%s' command", user.Name(), spec.Name)
	}
	return fmt.Sprintf("User %s has no permissions to access the '%s' %v", user.Name(), args[v.Arg], v.Reason)
}

func (c *client) logDenial(d acl.Denial, from origin) {
	switch {
	case from == fromScript:
		d.Context = "lua"
	case c.transaction.open:
		d.Context = "multi"
	default:
		d.Context = "toplevel"
	}
	s := c.server
	var line info.Report
	c.describe(&line)
	s.access.log.Add(d, strings.TrimSuffix(string(line.Take()), "\n"), s.keyspace.Now(), s.config.ACLLogMaxLen)
}

// checkEnabled applies enable-debug-command and enable-module-command, which no user's rules override.
func (c *client) checkEnabled(spec *command.Spec) error {
	name, enabled := "", "yes"
	switch spec.Name {
	case "debug":
		name, enabled = "debug", c.server.config.EnableDebugCommand
	case "module|load", "module|loadex", "module|unload":
		name, enabled = "module", c.server.config.EnableModuleCommand
	}
	if c.isAmong(enabled) {
		return nil
	}
	return command.Errorf(`%s command not allowed. If the enable-%s-command option is set to "local", you can run it from a local `+
		"connection, otherwise you need to set this option in the configuration file, and then restart the server.", strings.ToUpper(name), name)
}

// isAmong takes the value of a setting that says "no", "yes" or "local".
func (c *client) isAmong(enabled string) bool {
	if enabled != "local" {
		return enabled == "yes"
	}
	tcp, isTCP := c.conn.RemoteAddr.(*net.TCPAddr)
	return isTCP && tcp.IP.IsLoopback() || c.conn.LocalAddr.Network() == "unix"
}

// mayReadKeys is for the SORT that is running, whose patterns may name any key.
func (c *client) mayReadKeys() bool { return c.login.user.Doubtful == 0 || c.login.sortsByAnyKey }

func (c *client) userName() string {
	if c.role == ourPrimary {
		return "(superuser)" // so CLIENT KILL USER default spares it
	}
	return c.login.user.Name()
}

func (s *Server) hasUser(name string) bool { return s.access.users.Get(name) != nil }

// hasPassword is false if the default user needs none.
func (s *Server) hasPassword() bool { return !s.access.defaultUser.NoPass() }
