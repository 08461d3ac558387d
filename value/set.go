package value

import "github.com/redglass/redglass/scalar"

// A Set is a handle on a set. It is an intset while all its members are
// integers and there are few of them. As a hashtable it is a dict whose keys
// are the members and whose values are empty.
type Set struct{ Collection }

// Set opens a set.
func (s *Store) Set(o Object) Set { return Set{s.Collection(o)} }

// Add adds a member, and reports whether it is new.
func (s Set) Add(member scalar.Value) (added bool) { return s.AddOneOf(member, 1) }

// AddAll adds members, and returns how many are new.
func (s Set) AddAll(members [][]byte) (added int) {
	for i, member := range members {
		if s.AddOneOf(scalar.Text(member), len(members)-i) {
			added++
		}
	}
	if !s.Compact() && added < len(members)/2 {
		s.dict().Rehash(len(members)) // repeats may have been given a table of their own size
	}
	return added
}

// AddOneOf is Add for one of so many members that are coming, so that if the set must
// become a dict, that has the right size from the start. It is Redis's setTypeAdd.
func (s Set) AddOneOf(member scalar.Value, coming int) (added bool) {
	if s.Compact() {
		if n, isInt := member.Int(); isInt {
			if s.Len() < s.store.maxIntsetLen() {
				return s.intset().Add(n)
			}
			if _, found := s.intset().View().Search(n); found { // it is full, but need not grow
				return false
			}
		}
		s.convert(s.store.Mem, Hashtable, s.toHashtable(coming))
	}
	_, added = s.dict().Add(member.Bytes(new(scalar.Digits)), 0)
	return added
}

func (s *Store) maxIntsetLen() int { return min(s.Limits.SetIntsetEntries, maxCompactSize/8) }
