package arena

// Charge counts bytes of data that are on the Go heap as if they were in full pages of the arena,
// so that there is one figure to hold to a limit. A negative number takes them off again.
func (a *Arena) Charge(bytes int) {
	a.used += bytes
	a.paged += bytes
	a.charged += bytes
}

// Charged is the sum of those bytes.
func (a *Arena) Charged() int { return a.charged }
