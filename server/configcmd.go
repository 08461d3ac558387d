package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/server/secure"
)

func (s *Server) configCommands() command.Family {
	const admin = always | command.Admin | command.NoScript
	return command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "config", Arity: -2, Summary: "Read and change settings.", Subcommands: []*command.Spec{
			{Name: "get", Arity: -3, Flags: admin, Run: s.configGet,
				Syntax: "pattern...", Summary: "Get the settings whose names match."},
			{Name: "set", Arity: -4, Flags: admin, Run: s.configSet,
				Syntax: "<name value>...", Summary: "Change settings: all of them, or none."},
			{Name: "rewrite", Arity: 2, Flags: admin, Run: s.configRewrite,
				Summary: "Write the settings and the users to the configuration file."},
			{Name: "resetstat", Arity: 2, Flags: admin, Run: s.resetStats,
				Summary: "Set INFO's counters to zero."},
		}},
	}}
}

func (s *Server) configGet(call *command.Call) error {
	call.Reply.Counted((*resp.Writer).Map, func() int {
		return s.settings.Get(s.config, call.Args[2:], func(name []byte, value string) {
			call.Reply.Bulk(name)
			call.Reply.BulkString(value)
		})
	})
	return nil
}

func (s *Server) configSet(call *command.Call) error {
	if len(call.Args)%2 != 0 {
		return command.ErrSyntax
	}
	var pairs []config.Pair
	for pair := range slices.Chunk(argStrings(call.Args[2:]), 2) {
		pairs = append(pairs, config.Pair{Name: pair[0], Value: pair[1]})
	}
	set := s.settings.Set
	if s.dispatcher.current.isAmong(s.config.EnableProtectedConfigs) {
		set = s.settings.SetProtected
	}
	cfg, err := set(s.config, pairs...)
	if err != nil {
		return command.Errorf("%v", err)
	}
	if err := s.reconfigure(cfg, pairs); err != nil {
		return err
	}
	call.Reply.OK()
	return nil
}

func setFailed(name, why string) error {
	return command.Errorf("%v", config.SetFailed(name, errors.New(why)))
}

// reconfigure puts all the new settings into effect, or none. The steps that can be undone come
// first, then the one that cannot, and then those that cannot fail.
func (s *Server) reconfigure(cfg *config.Config, named []config.Pair) error {
	old, oldTLS, oldClientTLS := s.config, s.listening.tls.Load(), s.clientTLS
	switch {
	case cfg.MaxClients != old.MaxClients && cfg.MaxClients > s.clientsThatFit():
		return setFailed("maxclients", fmt.Sprint("The operating system is not able to handle the specified number of clients, try with ", s.clientsThatFit()))
	case s.persister.Loading() && (cfg.AppendOnly != old.AppendOnly || cfg.Dir != old.Dir || cfg.DBFilename != old.DBFilename):
		return errLoading
	}
	if err := s.reloadTLS(cfg, named); err != nil {
		return err
	}
	undo, err := s.listening.change(old, cfg)
	if err == nil {
		if err = s.reconfigurePersister(cfg); err != nil {
			undo()
		}
	}
	if err != nil {
		s.clientTLS = oldClientTLS
		if oldTLS != nil {
			s.listening.tls.Store(oldTLS)
		}
		return err
	}
	s.access.reconfigure(old, cfg)
	s.configure(cfg)
	s.cluster.configure()
	return nil
}

// reloadTLS reads the files again if any setting of TLS is named, even with the value that it had.
// That is how a renewed certificate is put to use.
func (s *Server) reloadTLS(cfg *config.Config, named []config.Pair) error {
	at := slices.IndexFunc(named, func(p config.Pair) bool { return strings.HasPrefix(strings.ToLower(p.Name), "tls-") })
	if at < 0 {
		return nil
	}
	var asServer, asClient *tls.Config
	var err error
	if cfg.TLSPort != 0 || cfg.Cluster.TLS {
		asServer, err = secure.Load(cfg, readSmallFile)
	}
	if err == nil && (cfg.Replication.TLS || cfg.Cluster.TLS) {
		asClient, err = secure.LoadClient(cfg, readSmallFile)
	}
	if err != nil {
		s.Log.Warn("Cannot set up TLS as CONFIG SET asks", "error", err)
		return setFailed(strings.ToLower(named[at].Name), "Unable to update TLS configuration. Check server logs.")
	}
	s.clientTLS = asClient
	if asServer != nil {
		s.listening.tls.Store(asServer)
	}
	return nil
}

func (s *Server) reconfigurePersister(cfg *config.Config) error {
	if cfg.Dir != s.config.Dir || cfg.DBFilename != s.config.DBFilename {
		if err := s.persister.Move(cfg); err != nil {
			return setFailed("dir", describeFault(err))
		}
	} else if err := s.persister.Configure(cfg); err != nil {
		return setFailed("appendonly", err.Error())
	}
	return nil
}

// describeFault words the failure of a system call as C's strerror does.
func describeFault(err error) string {
	if fault, isPlain := err.(*fs.PathError); isPlain { //nolint:errorlint // one that is wrapped has been explained
		text := fault.Err.Error()
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return err.Error()
}

func (s *Server) configRewrite(call *command.Call) error {
	if s.config.File == "" {
		return command.Error("ERR The server is running without a config file")
	}
	if err := s.rewriteConfigFile(); err != nil {
		s.Log.Warn("CONFIG REWRITE failed", "error", err)
		return command.Error("ERR Rewriting config file: " + describeFault(err))
	}
	s.Log.Info("The configuration file has been rewritten", "file", s.config.File)
	call.Reply.OK()
	return nil
}

// rewriteConfigFile makes the file anew if it has gone.
func (s *Server) rewriteConfigFile() error {
	cfg, users, perm := s.config, s.access.users, disk.Private
	old, err := readSmallFile(cfg.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if info, err := os.Stat(cfg.File); err == nil {
		perm = info.Mode().Perm()
	}
	if s.cluster != nil { // whom a replica follows is in nodes.conf
		cfg = new(*cfg)
		cfg.Replication.Primary = config.Address{}
	}
	var definitions []config.User
	if cfg.ACLFile == "" {
		definitions = users.Definitions(cfg.RequirePass)
	}
	text, err := cfg.Rewrite(string(old), definitions, users.Matches)
	if err != nil {
		return err
	}
	return replaceFile(cfg.File, text, perm)
}
