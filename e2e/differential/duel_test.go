package differential

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redglass/redglass/internal/servertest"
)

// A duel plays the same commands against us and against Redis.
type duel struct {
	t           *testing.T
	ours, redis *servertest.Client
	protocol    string
	dice        *dice
	topic       topic

	// A deck has each generator as many times as its weight.
	pipelinable, followedUp []form
	history                 []exchange // of this round
}

// A form is a generator with its template compiled.
type form struct {
	*generator
	phrase phrase
}

// A call is a command that is yet to be sent.
type call struct {
	command command
	judge   judge
}

// roundLength is in commands.
const roundLength = 1500

func (d *duel) play(commands int) {
	d.buildDecks()
	d.ask(sameKind, "HELLO", d.protocol)
	for ; commands > 0; commands -= roundLength {
		d.dice.mixPalette()
		if d.dice.percent(50) { // we prefetch only when there is more data than a cache holds
			d.ask(exact, "SETRANGE", "ballast", "1100000", "x")
		}
		for sent := 0; sent < min(commands, roundLength); {
			pipeline := d.drawPipeline()
			if d.topic.arrange != nil {
				pipeline = d.topic.arrange(pipeline)
			}
			d.send(pipeline)
			sent += len(pipeline)
		}
		d.compareData()
		d.ask(exact, "FLUSHALL")
		d.ask(exact, "SELECT", "0")
		d.history = d.history[:0]
	}
}

func (d *duel) buildDecks() {
	for _, g := range d.topic.generators {
		deck := &d.pipelinable
		if g.judge.followUp != nil {
			deck = &d.followedUp
		}
		*deck = append(*deck, slices.Repeat([]form{{&g, parseTemplate(g.template)}}, cmp.Or(g.weight, usual))...)
	}
}

func (d *duel) drawPipeline() []call {
	pipeline := make([]call, 1+d.dice.IntN(pick(d.dice, 1, 1, 1, 1, 4, 16, 16, 100)))
	for i := range pipeline {
		deck := d.pipelinable
		if i == len(pipeline)-1 && d.dice.percent(70) && len(d.followedUp) > 0 {
			deck = d.followedUp
		}
		pipeline[i] = d.drawCall(deck)
	}
	return pipeline
}

func (d *duel) drawCall(deck []form) call {
	for {
		f := pick(d.dice, deck...)
		c := command(f.phrase(d.dice))
		if !f.noSlips && d.dice.percent(8) {
			c = d.dice.slip(c)
		}
		if !c.isHazard() && (d.topic.hazard == nil || !d.topic.hazard(c)) {
			return call{c, f.judge}
		}
	}
}

// send writes a whole pipeline to both servers, and then judges the replies.
func (d *duel) send(pipeline []call) (last exchange) {
	var wire strings.Builder
	for _, c := range pipeline {
		wire.WriteString(servertest.Encode(c.command...))
	}
	d.ours.Write(wire.String())
	d.redis.Write(wire.String())
	for _, c := range pipeline {
		ours, err := d.ours.TryRead()
		last = exchange{c.command, ours, d.redis.Read()}
		respellScores(c.command, &last.ours)
		respellScores(c.command, &last.redis)
		if err != nil {
			d.fail(last, "our reply cannot be read: "+err.Error())
		}
		if !c.judge.accepts(last) {
			d.fail(last, "the replies differ")
		}
		d.history = append(d.history, last)
		if c.judge.followUp != nil {
			c.judge.followUp(d, last)
		}
	}
	return last
}

// ask sends one command, and returns the reply that both servers gave.
func (d *duel) ask(j judge, args ...string) reply {
	return d.send([]call{{args, j}}).redis
}

func (d *duel) compareData() {
	for db := range 16 {
		d.ask(exact, "SELECT", strconv.Itoa(db))
		for _, key := range d.ask(unordered, "KEYS", "*").Texts() {
			if keyType := d.ask(exact, "TYPE", key).Text; d.topic.compare == nil || !d.topic.compare(d, keyType, key) {
				d.send([]call{readAll(keyType, key)})
			}
			d.ask(exact, "PEXPIRETIME", key)
		}
	}
}

func readAll(keyType, key string) call {
	switch keyType {
	case "string":
		return call{command{"GET", key}, exact}
	case "hash":
		return call{command{"HGETALL", key}, unorderedPairs}
	case "list":
		return call{command{"LRANGE", key, "0", "-1"}, exact}
	case "set":
		return call{command{"SMEMBERS", key}, unordered}
	case "zset":
		return call{command{"ZRANGE", key, "0", "-1", "WITHSCORES"}, exact}
	}
	panic("no way to read a " + keyType)
}
