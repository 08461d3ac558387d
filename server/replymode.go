package server

import "github.com/redglass/redglass/command"

// A replyMode is what CLIENT REPLY has asked for.
type replyMode uint8

const (
	replyOn replyMode = iota
	replyOff
	skipNext     // CLIENT REPLY SKIP is running
	skipThis     // the request after that
	offAfterThis // the client is becoming a replica
)

// hasModes reports whether applyModes has anything to do.
func (c *client) hasModes() bool { return c.replies != replyOn || c.caching.said || c.asking }

// applyModes follows a request. It drops the reply if CLIENT REPLY says so, and ends what held for
// one request only: CLIENT REPLY SKIP, CLIENT CACHING and ASKING.
func (c *client) applyModes(spec *command.Spec, replyStart int) {
	const subscribes = command.PubSub | command.WhileSubscribed // the confirmations are pushes
	if c.replies != replyOn && c.replies != offAfterThis && (spec == nil || spec.Flags&subscribes != subscribes) {
		c.reply.Truncate(replyStart)
	}
	switch c.replies {
	case skipNext:
		c.replies = skipThis
	case skipThis:
		c.replies = replyOn
	case offAfterThis:
		c.replies = replyOff
	}
	if !c.transaction.open && (spec == nil || spec.Name != "client|caching") {
		c.caching.said = false
	}
	if !c.transaction.open && (spec == nil || spec.Name != "asking") {
		c.asking = false
	}
}
