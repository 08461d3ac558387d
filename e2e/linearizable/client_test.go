package linearizable

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/internal/servertest"
)

// depths are the most operations that each client of a team sends at once.
var depths = [...]int{1, 1, 3, 3}

// Pops outnumber pushes, so that collections stay short and pops often wait.
var templates = [...]string{
	"GET $counter", "INCR $counter", "GETSET s $element",
	"RPUSH $list $element", "RPUSH $list $element", "RPUSH $list $element", "LRANGE $list 0 -1",
	"BLPOP $list $timeout", "BLPOP $list $timeout", "BLPOP $list $list $timeout", "BLPOP l1 l2 $timeout",
	"BLMOVE $list $list LEFT RIGHT $timeout",
	"ZADD z $element $element", "BZPOPMIN z $timeout", "BZPOPMIN z $timeout",
}

// runEach is the script. Each argument is a command.
const runEach = `
local replies = {}
for i, command in ipairs(ARGV) do
  local args = {}
  for arg in command:gmatch('%S+') do args[#args + 1] = arg end
  replies[i] = redis.call(unpack(args))
end
return replies`

func pick[T any](choices ...T) T { return choices[rand.IntN(len(choices))] }

func randomCommand() string {
	words := map[string]string{
		"counter": pick("n1", "n2"), "timeout": pick("0.001", "0.002", "0.004"),
		"element": strconv.Itoa(100_000 + rand.IntN(900_000)), // of one length, so they sort as text
	}
	return os.Expand(pick(templates[:]...), func(name string) string {
		if name == "list" {
			return pick("l1", "l2")
		}
		return words[name]
	})
}

func randomOperation() *operation {
	if rand.IntN(10) == 0 {
		return &operation{commands: []string{"WATCH " + pick(keys[:]...)}}
	}
	op := &operation{form: pick(alone, alone, alone, transaction, script), commands: []string{randomCommand()}}
	for op.form != alone && len(op.commands) < 4 && rand.IntN(4) > 0 {
		op.commands = append(op.commands, randomCommand())
	}
	return op
}

// requests returns an operation as it is sent. The reply to the last is the operation's.
func (op *operation) requests() (wire []string) {
	if op.form == script {
		return []string{servertest.Encode(slices.Concat([]string{"EVAL", runEach, strconv.Itoa(len(keys))}, keys[:], op.commands)...)}
	}
	for _, command := range op.commands {
		wire = append(wire, servertest.Encode(strings.Fields(command)...))
	}
	if op.form == transaction {
		return slices.Concat([]string{servertest.Encode("MULTI")}, wire, []string{servertest.Encode("EXEC")})
	}
	return wire
}

// plain writes a reply as the model does.
func plain(reply servertest.Reply) string {
	if reply.IsNull() {
		return null
	}
	if !reply.IsAggregate() {
		return reply.Text
	}
	var elements []string
	for _, element := range reply.Elems {
		elements = append(elements, plain(element))
	}
	return array(elements...)
}

// A client records its operations.
type client struct {
	*servertest.Client
	id         int // in its team
	began      time.Time
	operations []*operation
}

// perform sends several operations as one pipeline, or one a request at a time. After an error, the
// rest of the replies are lost.
func (c *client) perform(ops ...*operation) error {
	var pipeline []string
	for _, op := range ops {
		op.client, op.number, op.sent = c.id, len(c.operations), time.Since(c.began)
		c.operations, pipeline = append(c.operations, op), append(pipeline, op.requests()...)
	}
	// If a write fails, so will a read.
	if len(ops) > 1 {
		_ = c.TryWrite(strings.Join(pipeline, ""))
	}
	for _, op := range ops {
		var reply servertest.Reply
		for _, request := range op.requests() {
			if len(ops) == 1 {
				_ = c.TryWrite(request)
			}
			var err error
			if reply, err = c.TryRead(); err != nil {
				return err
			}
		}
		op.reply, op.answered = plain(reply), time.Since(c.began)
	}
	return nil
}

// play performs random operations for as long as it is told to go on.
func (c *client) play(goOn func() bool) (err error) {
	for err == nil && goOn() {
		ops := make([]*operation, 1+rand.IntN(depths[c.id]))
		for i := range ops {
			ops[i] = randomOperation()
		}
		err = c.perform(ops...)
	}
	return err
}

// audit reads all the keys at one instant.
func (c *client) audit() (found data, err error) {
	op := &operation{form: transaction, commands: []string{"GET n1", "GET n2", "GET s", "LRANGE l1 0 -1", "LRANGE l2 0 -1", "ZRANGE z 0 -1"}}
	if err = c.perform(op); err != nil {
		return found, err
	}
	for i, value := range valueInArray.FindAllString(strings.TrimPrefix(op.reply, "["), len(found)) {
		found[i] = strings.TrimPrefix(strings.Trim(value, "[]"), null)
	}
	return found, nil
}

var valueInArray = regexp.MustCompile(`\w+|\[.*?]`)
