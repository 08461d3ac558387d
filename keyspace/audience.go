package keyspace

import "slices"

// An Audience is a set of those who take effects.
type Audience uint8

// The audiences.
const (
	ToAOF Audience = 1 << iota
	ToReplicas
	ToAll = ToAOF | ToReplicas
)

// A stretch is the effects from some offset up to the next stretch. Effects are encoded once, and
// each audience gets the stretches that are for it:
//
//	| SET a 1 | PUBLISH news hi | DEL b |
//	  ToAll     ToReplicas        ToAll
type stretch struct {
	start int
	to    Audience
}

// Want says whether an audience takes effects.
func (e *Effects) Want(a Audience, wanted bool) {
	e.wantedBy &^= a
	if wanted {
		e.wantedBy |= a
	}
	e.Wanted = e.wantedBy&^e.barred != 0
}

// WantedBy is what Want was last told.
func (e *Effects) WantedBy(a Audience) bool { return e.wantedBy&a != 0 }

// Confine keeps the effects of f from all but an audience. PUBLISH is not for the AOF, and a script
// may choose.
func (e *Effects) Confine(to Audience, f func()) {
	before := e.barred
	e.bar(before | ToAll&^to)
	f()
	e.bar(before)
}

func (e *Effects) bar(barred Audience) {
	e.barred, e.Wanted = barred, e.wantedBy&^barred != 0
	if e.wantedBy != ToAll {
		return // an effect is then for the only taker, or is not recorded
	}
	if e.selected != e.selectedBefore && len(e.stretches) > 0 && e.stretches[len(e.stretches)-1].to != ToAll {
		e.selected = nil // some have missed the SELECT
	}
	e.stretches, e.selectedBefore = append(e.stretches, stretch{e.out.Len(), ToAll &^ barred}), e.selected
}

// For returns an audience's part of what Take has just returned.
func (e *Effects) For(a Audience, taken []byte) []byte {
	if !slices.ContainsFunc(e.taken, func(s stretch) bool { return s.to&a == 0 }) {
		return taken
	}
	var part []byte
	last := stretch{0, ToAll}
	for _, next := range append(e.taken, stretch{start: len(taken)}) {
		if last.to&a != 0 {
			part = append(part, taken[last.start:next.start]...)
		}
		last = next
	}
	return part
}

// takeStretches follows the taking of so many bytes.
func (e *Effects) takeStretches(bytes int) {
	all := e.stretches
	e.taken, e.stretches = e.taken[:0], e.stretches[:0]
	for i, s := range all {
		if i < e.firstInGroup || !e.InGroup() {
			e.taken = append(e.taken, s)
		} else {
			e.stretches = append(e.stretches, stretch{s.start - bytes, s.to})
		}
	}
	e.firstInGroup = 0
}
