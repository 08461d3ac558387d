// Package bus is the format of the packets that the nodes of a cluster send each other. It is that
// of cluster_legacy.h in Redis 7.4, which Redis 8 and Valkey speak too.
//
// Numbers are big-endian, and texts are padded with zeros. Every packet starts with a header of 2,256
// bytes, in which the sender describes itself. Here is that of a primary's PING:
//
//	offset  bytes
//	     0      4  signature          "RCmb"
//	     4      4  length             00 00 09 68   2,408: the header, one rumour and one extension
//	     8      2  version            00 01
//	    10      2  port               1b 58         7000
//	    12      2  type               00 00         PING
//	    14      2  rumours            00 01
//	    16      8  current epoch      00 .. 09
//	    24      8  config epoch       00 .. 04
//	    32      8  replication offset
//	    40     40  the sender's ID
//	    80   2048  its slots          07 01 00 ..   0, 1, 2 and 8: a bit each, the lowest first
//	  2128     40  its primary's ID   zeros, since it has none
//	  2168     46  its IP address     zeros, for "the one that you see"
//	  2214      2  extensions         00 01
//	  2216     30  unused
//	  2246      2  other port         for TLS if the first is not, and the other way round
//	  2248      2  bus port           42 68         17000
//	  2250      2  Flags              00 11         Myself and Primary
//	  2252      1  1 if the cluster is down
//	  2253      3  Marks              04 00 00      there are extensions
//
// The body depends on the type:
//
//	PING, PONG, MEET   rumours of 104 bytes each, and then extensions
//	FAIL               an ID
//	UPDATE             a config epoch, an ID and slots
//	PUBLISH            two lengths, a channel and a message
//
//	rumour      ID 40 | ping sent 4 | pong received 4 | IP 46 | port 2 | bus port 2 | Flags 2 | other port 2 | unused 2
//	extension   length 4 | kind 2 | unused 2 | content, padded to a multiple of 8
//
// Types and extensions that we do not know are passed over, so that newer nodes can join.
package bus

import (
	"strings"

	"github.com/redglass/redglass/cluster/slot"
)

// An ID names a node or a shard, for life. It is 40 random hexadecimal digits.
type ID string

// Valid reports whether an ID has the right form. As in Redis, any small letter will do.
func (id ID) Valid() bool {
	return len(id) == idLen && !strings.ContainsFunc(string(id), func(c rune) bool { return (c < '0' || c > '9') && (c < 'a' || c > 'z') })
}

// An Epoch is a reading of the cluster's logical clock.
type Epoch uint64

// An Address is where a node is.
type Address struct {
	IP        string
	Port      uint16 // for clients: with TLS if the bus has it
	OtherPort uint16 // for the other kind of client, or 0
	BusPort   uint16
}

// A Type is what a packet is for.
type Type uint16

// The types. The first three are heartbeats.
const (
	Ping Type = iota
	Pong
	Meet // a Ping that asks a stranger to trust the sender
	Fail
	Publish
	VoteRequest
	Vote
	Update
	ManualFailover
	Module // of no use to us
	PublishShard
	Types // how many we know
)

// String is the name in CLUSTER INFO.
func (t Type) String() string {
	return [...]string{"ping", "pong", "meet", "fail", "publish", "auth-req", "auth-ack", "update", "mfstart", "module", "publishshard", "unknown"}[min(t, Types)]
}

// IsHeartbeat reports whether packets of the type carry gossip.
func (t Type) IsHeartbeat() bool { return t <= Meet }

// Flags are what one node thinks of another, or of itself.
type Flags uint16

// The flags.
const (
	Primary    Flags = 1 << 0
	Replica    Flags = 1 << 1
	Suspected  Flags = 1 << 2 // PFAIL
	Failed     Flags = 1 << 3 // FAIL
	Myself     Flags = 1 << 4
	Handshake  Flags = 1 << 5
	NoAddress  Flags = 1 << 6
	NoFailover Flags = 1 << 9
)

// Marks qualify a packet.
type Marks uint8

// The marks.
const (
	Paused   Marks = 1 << iota // the sender takes no writes, so its offset is final
	Forced                     // a vote is wanted though the primary has not failed
	extended                   // there are extensions
)

// A Packet is one message.
type Packet struct {
	Type         Type
	Sender       ID
	Address      Address // with no IP, unless the sender announces one
	Flags        Flags
	Marks        Marks
	Down         bool
	CurrentEpoch Epoch
	Offset       int64
	Primary      ID    // "" if the sender is one
	Claim        Claim // the sender's, or its primary's

	// Of a heartbeat. All but the Gossip travel as extensions.
	Gossip         []Rumour
	Shard          ID
	Hostname, Name string
	Bans           []Ban

	About   ID    // of Fail and Update
	Updated Claim // of Update

	Channel, Message []byte // of Publish and PublishShard
}

// A Claim says that a primary has some slots, as of its config epoch.
type Claim struct {
	Epoch Epoch
	Slots Slots
}

// A Rumour is what the sender knows of a third node.
type Rumour struct {
	ID                     ID
	Address                Address
	Flags                  Flags
	PingSent, PongReceived uint32 // Unix seconds
}

// A Ban says that a node has been forgotten, and is not to be learnt of again for a while.
type Ban struct {
	ID      ID
	Seconds uint64
}

const (
	signature = "RCmb"
	version   = 1

	// Lengths, in bytes.
	headerLen    = 2256
	idLen        = 40
	ipLen        = 46
	unusedLen    = 30
	bitmapLen    = slot.Count / 8
	rumourLen    = 104
	extensionLen = 8 // before its content
)

// The kinds of extension.
const (
	hostnameExtension uint16 = iota
	nameExtension
	banExtension
	shardExtension
)
