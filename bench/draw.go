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

	variableLetters = "kjiernc"
)

const (
	// smallSize is the number of elements in a small collection, and in a range.
	smallSize = 10
	// maxKeys splits the eight-digit numbers: {k} lies below it, {n} above.
	maxKeys = 50_000_000
	// stride is a prime above maxKeys, so its multiples visit every number
	// below any smaller modulus once, in a scattered order.
	stride = 2_654_435_761
)

// A draw gives each variable a value for one request.
type draw [len(variableLetters)]uint32

// newDraw returns draw number seq of the sequence that seed names. It is a pure
// function, so a removal can find the draw of an addition made long before.
func newDraw(seed, seq uint64, keys uint32) draw {
	bits := mix(seed<<40 + seq)
	high, low := bits>>32, bits&(1<<32-1)
	key := uint32(high * uint64(keys) >> 32)
	return draw{
		varKey:     key,
		varOther:   uint32(low * uint64(keys) >> 32),
		varIndex:   min(key, keys-smallSize),
		varElement: uint32(low % smallSize),
		varRandom:  uint32(low * 99_999_999 >> 32), // leaves room for {r+1}
		varNew:     maxKeys + uint32(seq*stride%maxKeys),
		varCount:   keys,
	}
}

// mix is SplitMix64 (Steele, Lea and Flood, 2014), which turns a counter into
// random bits. The generators of math/rand cannot jump to their nth number.
func mix(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
