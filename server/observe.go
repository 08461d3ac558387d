package server

import (
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
)

// An observer sees every command, for INFO, SLOWLOG, LATENCY and MONITOR.
type observer struct{ server *Server }

// A lap is when a command began.
type lap int64

func (o *observer) init(s *Server) { o.server = s }

func (o *observer) commands() command.Family { return command.Family{} }

// restart says that the time since the last command is no command's.
func (o *observer) restart() {}

// begin and end surround each command, also those that EXEC and scripts run. err may be
// command.ErrWait: the command then runs again, fromWait, or else gaveUp is called.
func (o *observer) begin(*client, *command.Call, origin) lap { return 0 }

func (o *observer) end(_ *client, _ *command.Call, _ origin, _ lap, err error) {
	if err != command.ErrWait {
		o.server.stats.commands++
	}
}

// gaveUp follows a blocked command that has timed out, or been unblocked with an error.
func (o *observer) gaveUp(*command.Spec, error) { o.server.stats.commands++ }

// rejected follows a command that has failed a check.
func (o *observer) rejected(*command.Spec) {}

// errorReplied follows every error reply.
func (o *observer) errorReplied(string) { o.server.stats.errorReplies++ }

// tick is called by the cron.
func (o *observer) tick() {}

// forget is for a client that has closed or been reset.
func (o *observer) forget(*client) {}

// configure is first called before init.
func (o *observer) configure(*config.Config) {}
