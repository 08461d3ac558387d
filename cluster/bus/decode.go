package bus

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

const (
	prefixLen = 14 // bytes, as far as the type

	// maxControlLen is the most bytes in a packet that carries no user's message. It has room for
	// rumours of as many nodes as a header can count.
	maxControlLen = 8 << 20
)

// Len reads the length of a packet from its start. It returns 0 if too little has come to tell.
func Len(start []byte) (int, error) {
	if !strings.HasPrefix(signature, string(start[:min(len(start), len(signature))])) {
		return 0, errors.New("it is not of the cluster bus")
	}
	if len(start) < prefixLen {
		return 0, nil
	}
	r := reader{rest: start[len(signature):]}
	length, itsVersion, _, t := int(r.uint32()), r.uint16(), r.uint16(), Type(r.uint16())
	switch {
	case itsVersion != version:
		return 0, fmt.Errorf("it is of version %d", itsVersion)
	case length < headerLen, length > maxControlLen && t != Publish && t != PublishShard && t != Module:
		return 0, fmt.Errorf("a %v cannot have %d bytes", t, length)
	}
	return length, nil
}

// Decode reads one whole packet. Its Channel and Message are slices of b.
func Decode(b []byte) (*Packet, error) {
	if length, err := Len(b); err != nil {
		return nil, err
	} else if length == 0 || length != len(b) {
		return nil, errLength
	}
	p, r := new(Packet), &reader{rest: b[len("RCmb")+4+2:]}
	p.Address.Port, p.Type = r.uint16(), Type(r.uint16())
	rumours := r.uint16()
	p.CurrentEpoch, p.Claim.Epoch, p.Offset = Epoch(r.uint64()), Epoch(r.uint64()), int64(r.uint64())
	p.Sender, p.Claim.Slots = r.id(), r.slots()
	if p.Primary = ID(untilZero(r.take(idLen))); p.Primary != "" && !p.Primary.Valid() {
		return nil, errID
	}
	p.Address.IP = r.ip()
	extensions := r.uint16()
	r.take(unusedLen)
	p.Address.OtherPort, p.Address.BusPort, p.Flags = r.uint16(), r.uint16(), Flags(r.uint16())
	last := r.take(4)
	p.Down, p.Marks = last[0] != 0, Marks(last[1])&(Paused|Forced)
	if Marks(last[1])&extended == 0 {
		extensions = 0
	}

	switch p.Type {
	case Ping, Pong, Meet:
		for i := uint16(0); i < rumours && r.err == nil; i++ {
			p.Gossip = append(p.Gossip, r.rumour())
		}
		for i := uint16(0); i < extensions && r.err == nil; i++ {
			r.extension(p)
		}
	case Fail:
		p.About = r.id()
	case Update:
		p.Updated.Epoch, p.About, p.Updated.Slots = Epoch(r.uint64()), r.id(), r.slots()
	case Publish, PublishShard:
		channel, message := r.uint32(), r.uint32()
		p.Channel, p.Message = r.take(int(channel)), r.take(int(message))
	case VoteRequest, Vote, ManualFailover:
	default:
		r.rest = nil
	}
	if len(r.rest) > 0 {
		r.fail(errLength)
	}
	if r.err != nil {
		return nil, r.err
	}
	return p, nil
}

var (
	errLength = errors.New("its length does not fit its content")
	errID     = errors.New("it has a malformed ID")
	errIP     = errors.New("it has a malformed address")
)

// A reader keeps its first error, and gives zeros from then on.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	r.rest = nil
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) take(n int) (b []byte) {
	if n < 0 || n > len(r.rest) {
		r.fail(errLength)
		return make([]byte, 8)
	}
	b, r.rest = r.rest[:n], r.rest[n:]
	return b
}

func (r *reader) uint16() uint16 { return binary.BigEndian.Uint16(r.take(2)) }
func (r *reader) uint32() uint32 { return binary.BigEndian.Uint32(r.take(4)) }
func (r *reader) uint64() uint64 { return binary.BigEndian.Uint64(r.take(8)) }
func (r *reader) slots() Slots   { return slotsOf(r.take(bitmapLen)) }

func (r *reader) id() ID {
	id := ID(r.take(idLen))
	if !id.Valid() {
		r.fail(errID)
	}
	return id
}

func (r *reader) ip() string {
	ip := untilZero(r.take(ipLen))
	if !ValidIP(ip) {
		r.fail(errIP)
	}
	return ip
}

// ValidIP reports whether a packet can carry an address. That may be a host name, or empty.
func ValidIP(ip string) bool { return len(ip) < ipLen && isWord(ip) }

func (r *reader) rumour() (m Rumour) {
	m.ID, m.PingSent, m.PongReceived, m.Address.IP = r.id(), r.uint32(), r.uint32(), r.ip()
	m.Address.Port, m.Address.BusPort, m.Flags, m.Address.OtherPort = r.uint16(), r.uint16(), Flags(r.uint16()), r.uint16()
	r.take(2)
	return m
}

func (r *reader) extension(p *Packet) {
	length, kind, _ := int(r.uint32()), r.uint16(), r.uint16()
	if length%8 != 0 {
		r.fail(errLength)
	}
	content := reader{rest: r.take(length - extensionLen)}
	switch kind {
	case hostnameExtension:
		p.Hostname = nameIn(content.rest)
	case nameExtension:
		p.Name = nameIn(content.rest)
	case banExtension:
		p.Bans = append(p.Bans, Ban{content.id(), content.uint64()})
	case shardExtension:
		p.Shard = content.id()
	}
	if content.err != nil {
		r.fail(content.err)
	}
}

// nameIn leaves out a name that nodes.conf cannot hold. It is no error, since Redis lets a node have one.
func nameIn(field []byte) string {
	const maxLen = 255
	if name := untilZero(field); isWord(name) && len(name) <= maxLen {
		return name
	}
	return ""
}

func untilZero(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}

// isWord reports whether a text can stand in CLUSTER NODES and in nodes.conf.
func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`,="'@`, c) })
}
