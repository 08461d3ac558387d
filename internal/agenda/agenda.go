// Package agenda is what makes time pass in a simulation: the things that are yet to happen, in order.
// Those of one moment happen in the order in which they were added, so a seed gives one history.
package agenda

import "container/heap"

// An Agenda measures time in T. The zero value is empty.
type Agenda[T ~int64] struct {
	events events[T]
	added  int
}

// Add says what is to happen at some time.
func (a *Agenda[T]) Add(at T, happen func()) {
	a.added++
	heap.Push(&a.events, event[T]{at, a.added, happen})
}

// Run moves a clock on by a span, and stops it at each event on the way.
func (a *Agenda[T]) Run(now *T, span T) {
	end := *now + span
	for len(a.events) > 0 && a.events[0].at <= end {
		e := heap.Pop(&a.events).(event[T])
		*now = e.at
		e.happen()
	}
	*now = end
}

type event[T ~int64] struct {
	at     T
	order  int
	happen func()
}

type events[T ~int64] []event[T]

func (e events[T]) Len() int      { return len(e) }
func (e events[T]) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *events[T]) Push(x any)   { *e = append(*e, x.(event[T])) }
func (e events[T]) Less(i, j int) bool {
	return e[i].at < e[j].at || e[i].at == e[j].at && e[i].order < e[j].order
}

func (e *events[T]) Pop() any {
	last := (*e)[len(*e)-1]
	(*e)[len(*e)-1], *e = event[T]{}, (*e)[:len(*e)-1]
	return last
}
