// Package invariants says whether checks that are too slow for production are
// compiled in. They are under -race, and with -tags invariants.
package invariants
