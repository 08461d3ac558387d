package bus

import "encoding/binary"

// Append adds the packet's bytes to a buffer.
func (p *Packet) Append(to []byte) []byte {
	extensions, count := p.extensions()
	marks := p.Marks
	if count > 0 {
		marks |= extended
	}
	var down byte
	if p.Down {
		down = 1
	}
	w := writer(to).text(signature, 4).uint32(0).uint16(version).uint16(p.Address.Port).uint16(uint16(p.Type)).uint16(uint16(len(p.Gossip)))
	w = w.uint64(uint64(p.CurrentEpoch)).uint64(uint64(p.Claim.Epoch)).uint64(uint64(p.Offset))
	w = w.id(p.Sender).slots(p.Claim.Slots).id(p.Primary).text(p.Address.IP, ipLen).uint16(count).text("", unusedLen)
	w = w.uint16(p.Address.OtherPort).uint16(p.Address.BusPort).uint16(uint16(p.Flags))
	w = append(w, down, byte(marks), 0, 0)

	switch p.Type {
	case Ping, Pong, Meet:
		for _, r := range p.Gossip {
			w = w.id(r.ID).uint32(r.PingSent).uint32(r.PongReceived).text(r.Address.IP, ipLen)
			w = w.uint16(r.Address.Port).uint16(r.Address.BusPort).uint16(uint16(r.Flags)).uint16(r.Address.OtherPort).uint16(0)
		}
		w = append(w, extensions...)
	case Fail:
		w = w.id(p.About)
	case Update:
		w = w.uint64(uint64(p.Updated.Epoch)).id(p.About).slots(p.Updated.Slots)
	case Publish, PublishShard:
		w = w.uint32(uint32(len(p.Channel))).uint32(uint32(len(p.Message)))
		w = append(append(w, p.Channel...), p.Message...)
	}
	binary.BigEndian.PutUint32(w[len(to)+len(signature):], uint32(len(w)-len(to)))
	return w
}

func (p *Packet) extensions() (w writer, count uint16) {
	add := func(kind uint16, content string) {
		padded := (len(content) + 7) &^ 7
		w = w.uint32(uint32(extensionLen+padded)).uint16(kind).uint16(0).text(content, padded)
		count++
	}
	if p.Hostname != "" {
		add(hostnameExtension, p.Hostname+"\x00")
	}
	if p.Name != "" {
		add(nameExtension, p.Name+"\x00")
	}
	for _, ban := range p.Bans {
		add(banExtension, string(writer(nil).id(ban.ID).uint64(ban.Seconds)))
	}
	if p.Shard != "" {
		add(shardExtension, string(p.Shard))
	}
	return w, count
}

type writer []byte

func (w writer) uint16(n uint16) writer { return binary.BigEndian.AppendUint16(w, n) }
func (w writer) uint32(n uint32) writer { return binary.BigEndian.AppendUint32(w, n) }
func (w writer) uint64(n uint64) writer { return binary.BigEndian.AppendUint64(w, n) }
func (w writer) id(id ID) writer        { return w.text(string(id), idLen) }
func (w writer) slots(s Slots) writer   { return s.appendBitmap(w) }

func (w writer) text(s string, width int) writer {
	w = append(w, make([]byte, width)...)
	copy(w[len(w)-width:], s)
	return w
}
