// Package mariadb runs a private MariaDB server with a row binlog, for the tests and the labs. Debian has it as
// mariadb-server.
package mariadb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	_ "github.com/go-sql-driver/mysql" // the driver

	"github.com/redglass/redglass/internal/peer"
)

// ErrMissing says that there is no mariadbd to run.
var ErrMissing = errors.New("mariadbd is not installed (on Debian: apt-get install mariadb-server)")

// A Server listens on loopback, and has one empty database.
type Server struct {
	DSN string

	dir    string
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start returns when the server answers.
func Start(ctx context.Context) (*Server, error) {
	program, err := exec.LookPath("mariadbd")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/mariadbd"); err != nil {
			return nil, ErrMissing
		}
	}
	port, err := peer.FreePort()
	if err != nil {
		return nil, err
	}
	s := &Server{DSN: "root@tcp(127.0.0.1:" + port + ")/shop", exited: make(chan struct{})}
	if s.dir, err = os.MkdirTemp("", "mariadb"); err != nil {
		return nil, err
	}
	// To make the tables of users would take longer than the tests do, so there are none.
	s.cmd = exec.Command(program, "--no-defaults", "--datadir="+s.dir, "--tmpdir="+s.dir, "--secure-file-priv="+s.dir,
		"--socket=socket", "--log-error=error.log", "--bind-address=127.0.0.1", "--port="+port, "--skip-grant-tables", "--skip-name-resolve",
		"--log-bin=binlog", "--binlog-format=ROW", "--server-id=1", "--character-set-server=utf8mb4", "--max-connections=500",
		"--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=2", "--innodb-use-native-aio=0")
	if os.Geteuid() == 0 {
		s.cmd.Args = append(s.cmd.Args, "--user=root")
	}
	if err = os.Mkdir(filepath.Join(s.dir, "shop"), 0o700); err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	go func() {
		_ = s.cmd.Wait() // its log says more
		close(s.exited)
	}()
	if err := s.await(ctx); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "error.log"))
		s.Stop()
		return nil, fmt.Errorf("mariadbd: %w\n%s", err, log)
	}
	return s, nil
}

func (s *Server) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	db, err := sql.Open("mysql", s.DSN)
	if err != nil {
		return err
	}
	defer db.Close()
	for db.PingContext(ctx) != nil {
		select {
		case <-s.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Stop kills the server, and deletes its data.
func (s *Server) Stop() {
	_ = s.cmd.Process.Kill() // fails only if it has already exited
	<-s.exited
	_ = os.RemoveAll(s.dir)
}
