package intset

// Bytes returns the bytes of the member that has i smaller ones.
func (s Intset) Bytes(i int) []byte { return s[headerSize+i*s.Width():][:s.Width()] }
