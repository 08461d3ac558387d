package main

// A variable is a number that a template can hold, written as its letter in
// braces.
type variable int

const (
	varKey     variable = iota // {k}: a key or member that exists
	varOther                   // {j}: another, independent of k
	varIndex                   // {i}: k, lowered so that ten items start there
	varElement                 // {e}: 0 to 9, an element of a small collection
	varRandom                  // {r}: any eight digits
	varNew                     // {n}: a member that no other request names
	varCount                   // {c}: the number of keys or members
	varSerial                  // {s}: rises from each request of a connection to its next
	varLane                    // {l}: one of a hundred keys, each of which only one connection names

	variableLetters = "kjierncsl"
)

const (
	// smallSize is the number of elements in a small collection, and in a range.
	smallSize = 10
	// lanes is a multiple of the number of connections.
	lanes = 100
	// maxKeys splits the eight-digit numbers: {k} lies below it, {n} above.
	maxKeys = 50_000_000
	// stride is a prime above maxKeys, so its multiples visit every number
	// below any smaller modulus once, in a scattered order.
	stride = 2_654_435_761
)

// A draw gives each variable a value for one request.
type draw [len(variableLetters)]uint32

// set makes d draw number seq of the sequence that seed names. Nothing else
// decides it, so a removal can find the draw of an addition made long before.
func (d *draw) set(seed, seq uint64, keys uint32) {
	bits := mix(seed<<40 + seq)
	high, low := bits>>32, bits&(1<<32-1)
	key := uint32(high * uint64(keys) >> 32)
	d[varKey] = key
	d[varOther] = uint32(low * uint64(keys) >> 32)
	d[varIndex] = min(key, keys-smallSize)
	d[varElement] = uint32(low % smallSize)
	d[varRandom] = uint32(low * 100_000_000 >> 32)
	d[varNew] = maxKeys + uint32(seq*stride%maxKeys)
	d[varCount] = keys
	d[varSerial], d[varLane] = uint32(seq), uint32(seq%lanes)
}

// setItem makes d the draw with which an item is loaded, so that a later check
// can find it from the key alone.
func (d *draw) setItem(key, keys uint32) {
	d.set(0, uint64(key), keys)
	d[varKey] = key
}

// mix is SplitMix64 (Steele, Lea and Flood, 2014), which turns a counter into
// random bits. The generators of math/rand cannot jump to their nth number.
func mix(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
