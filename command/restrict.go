package command

import "slices"

// Restrict leaves only the named commands and those of the families, as a sentinel needs. It must come
// before any renaming, and before anything that goes by the commands' IDs.
func (t *Table) Restrict(names []string, more ...Family) {
	kept := slices.DeleteFunc(t.specs, func(s *Spec) bool { return !slices.Contains(names, s.Name) })
	*t = Table{}
	for _, spec := range kept {
		t.enter(spec)
	}
	t.declare(more)
}
