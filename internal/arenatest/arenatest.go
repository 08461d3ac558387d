// Package arenatest helps to test defragmentation on little data.
package arenatest

import (
	"slices"

	"github.com/redglass/redglass/arena"
)

// Loosen gives each size class a spare page, so that a Mover has room to drain another.
func Loosen(mem *arena.Arena) {
	for _, c := range mem.Shape() {
		refs := make([]arena.Ref, c.Slots-c.Live+1)
		for i := range refs {
			refs[i] = mem.Alloc(c.SlotSize)
		}
		for _, r := range slices.Backward(refs) {
			mem.Free(r)
		}
	}
}
