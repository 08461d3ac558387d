package persist

import (
	"cmp"
	"errors"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
)

// MIGRATE is DUMP here, RESTORE on the target, and DEL here for each key that the target has
// taken. The whole server waits meanwhile, as Redis does, so no client sees a key in both places
// or in neither. Its counterpart is migrateCommand in cluster.c.

func (p *Persister) migrateSpec() *command.Spec {
	return &command.Spec{Name: "migrate", Arity: -6, Flags: command.Write, Keys: command.MigratedKeys(findMigrated), Run: p.migrate,
		Group: "generic", Categories: command.CatKeyspace | command.CatDangerous,
		Syntax:  "host port key destination-db timeout [COPY] [REPLACE] [AUTH password|AUTH2 username password] [KEYS key...]",
		Summary: "Move keys to another server."}
}

type migration struct {
	keep, replace bool
	login         [][]byte // the arguments of AUTH
	first, last   int      // the keys' places among the arguments
	db            int
	patience      time.Duration // for each step, not for them all
}

func parseMigrateOptions(args [][]byte) (m migration, _ error) {
	m.first, m.last = 3, 3
	for opts := command.Options(args[6:]); opts.More(); {
		switch {
		case opts.Take("copy", 0):
			m.keep = true
		case opts.Take("replace", 0):
			m.replace = true
		case opts.Take("auth", 1):
			m.login = [][]byte{opts.Next()}
		case opts.Take("auth2", 2):
			m.login = [][]byte{opts.Next(), opts.Next()}
		case !opts.Take("keys", 0):
			return m, command.ErrSyntax
		case len(args[3]) > 0:
			m.last = 0
			return m, command.Error("ERR When using MIGRATE KEYS option, the key argument must be set to the empty string")
		default:
			m.first, m.last, opts = len(args)-len(opts), len(args)-1, nil
		}
	}
	return m, nil
}

func findMigrated(args [][]byte) (first, last int) {
	m, _ := parseMigrateOptions(args) // a malformed request moves nothing
	return m.first, m.last
}

func parseMigration(args [][]byte) (migration, error) {
	m, optionErr := parseMigrateOptions(args)
	timeout, timeoutErr := command.ParseInt(args[5])
	db, dbErr := command.ParseInt(args[4])
	if timeout <= 0 {
		timeout = 1000
	}
	m.db, m.patience = db, time.Duration(min(timeout, 1<<40))*time.Millisecond
	return m, cmp.Or(optionErr, timeoutErr, dbErr)
}

func (p *Persister) migrate(c *command.Call) error {
	m, err := parseMigration(c.Args)
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Clone(c.Args[m.first:m.last+1]), func(name []byte) bool {
		_, found := c.DB.Find(name, keyspace.ToRead)
		return !found
	})
	if len(names) == 0 {
		c.Reply.Status("NOKEY")
		return nil
	}
	for _, name := range names {
		k, _ := c.DB.Peek(name)
		if err := c.NeedCopies(k.Object(), payloadCopies); err != nil {
			return err
		}
	}
	address := net.JoinHostPort(string(c.Args[1]), string(c.Args[2]))
	for {
		t, err := p.target(address, m.patience)
		if err != nil {
			p.Log.Warn("MIGRATE cannot connect", "target", address, "error", err)
			return command.Error("IOERR error or timeout connecting to the client") // sic, in Redis
		}
		answered := t.answers
		refusal := p.send(c, t, m, names)
		if t.err == nil {
			if refusal == nil {
				c.Reply.OK()
			}
			return refusal
		}
		p.targets.drop(address)
		// The target may have closed a connection while we kept it.
		if stale := answered > 0 && t.answers == answered && !errors.Is(t.err, os.ErrDeadlineExceeded); !stale {
			return cmp.Or[error](refusal, command.Error("IOERR error or timeout "+t.doing+" to target instance"))
		}
	}
}

// send returns the first error that the target answers with.
func (p *Persister) send(c *command.Call, t *target, m migration, names [][]byte) (refusal error) {
	// Redis sends the keys without waiting for these answers, and so may put them in the wrong
	// database.
	if m.login != nil {
		t.request("AUTH", m.login...)
		if refusal = t.answer(); refusal != nil {
			return refusal
		}
	}
	if t.db != m.db || t.db < 0 {
		t.request("SELECT", strconv.AppendInt(nil, int64(m.db), 10))
		if refusal = t.answer(); refusal != nil {
			return refusal
		}
		t.db = m.db
	}
	restore := "RESTORE"
	if c.InCluster {
		restore = "RESTORE-ASKING" // the slot is not yet the target's
	}
	for i := 0; i < len(names) && t.err == nil; i++ {
		k, _ := c.DB.Find(names[i], keyspace.ToWrite)
		var ttl int64
		if k.Deadline() != keyspace.NoDeadline {
			ttl = max(k.Deadline()-c.Keyspace.Now(), 1)
		}
		args := [][]byte{names[i], strconv.AppendInt(nil, ttl, 10), p.payload(k.Object())}
		if m.replace {
			args = append(args, []byte("REPLACE"))
		}
		t.request(restore, args...)
	}
	for _, name := range names {
		if err := t.answer(); err != nil || t.err != nil || m.keep {
			refusal = cmp.Or(refusal, err)
		} else if k, found := c.DB.Find(name, keyspace.ToWrite); found { // it may be named twice
			c.DB.Remove(k, c.Keyspace.Lazy.ServerDel)
			c.DB.Changed(name, "del")
			c.Effect("DEL", name)
		}
	}
	return refusal
}
