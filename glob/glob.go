// Package glob matches the patterns of KEYS, SCAN MATCH and their relatives.
//
// A pattern is a row of stars and *atoms*. A star stands for any run of bytes,
// and an atom for exactly one byte:
//
//	?        any byte
//	[abc]    one of a *class*; [a-c] is a range, and [^abc] the opposite
//	\x       x, even if it is special
//	x        x
//
// # Matching
//
// A star first takes nothing, and one more byte each time that the atoms after
// it fail. Only the latest star ever needs to grow, because whatever an earlier
// one could take, the latest can take instead. So there is one place to go back
// to, no recursion, and at most len(pattern) × len(text) steps.
//
// # Corners
//
// No pattern is an error. The odd ones mean what they do to stringmatchlen in
// util.c of Redis 7.4 on x86-64:
//
//   - The empty text matches only the empty pattern, not even "*". Commands
//     that let a lone "*" match everything check for it before they come here.
//   - A backslash that ends the pattern stands for itself.
//   - A class with no "]" runs to the end of the pattern. "[]" matches nothing,
//     and "[^]" any byte.
//   - A range may be written backwards, and may end in any byte: "[a-]" is the
//     range from "]" to "a", in a class that is still open.
//   - In a range, bytes over 127 come before byte 0, as C's signed chars do.
//   - A pattern with more than 1,000 stars matches nothing. Adjacent stars count
//     as one, and those that end the pattern do not count.
package glob

// maxStars is where Redis, which recurses at each star, gives up.
const maxStars = 1000

// Match reports whether the whole of text matches pattern.
func Match(pattern, text []byte) bool { return match(pattern, text, false) }

// MatchFold is Match without regard to the case of ASCII letters. As in Redis,
// a letter that is escaped inside a class keeps its case.
func MatchFold(pattern, text []byte) bool { return match(pattern, text, true) }

func match(pattern, text []byte, fold bool) bool {
	if len(text) == 0 {
		return len(pattern) == 0
	}
	var (
		p, t           int // the next byte of pattern and of text
		stars          int // how many have been passed
		retryP, retryT int // what follows the latest star, in pattern and in text
	)
	for t < len(text) {
		if p < len(pattern) && pattern[p] == '*' {
			if p = skipStars(pattern, p); p == len(pattern) {
				return true
			}
			if stars++; stars > maxStars {
				return false
			}
			retryP, retryT = p, t
		}
		if p < len(pattern) {
			if next, ok := matchAtom(pattern, p, text[t], fold); ok {
				p, t = next, t+1
				continue
			}
		}
		if stars == 0 {
			return false
		}
		retryT++
		p, t = retryP, retryT
	}
	return skipStars(pattern, p) == len(pattern)
}

func skipStars(pattern []byte, p int) int {
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p
}

// matchAtom tries the atom at pattern[p] on c, and returns where the atom ends.
func matchAtom(pattern []byte, p int, c byte, fold bool) (next int, ok bool) {
	switch {
	case pattern[p] == '?':
		return p + 1, true
	case pattern[p] == '[':
		rest, ok := matchClass(pattern[p+1:], c, fold)
		return len(pattern) - len(rest), ok
	case pattern[p] == '\\' && p+1 < len(pattern):
		p++
	}
	return p + 1, equal(pattern[p], c, fold)
}

// matchClass tries on c the class whose "[" has just been read, and returns
// the pattern that follows the class.
func matchClass(class []byte, c byte, fold bool) (rest []byte, ok bool) {
	negated := len(class) > 0 && class[0] == '^'
	if negated {
		class = class[1:]
	}
	member := false
	for len(class) > 0 {
		switch {
		case class[0] == ']':
			return class[1:], member != negated
		case class[0] == '\\' && len(class) >= 2:
			member = member || class[1] == c
			class = class[2:]
		case len(class) >= 3 && class[1] == '-':
			member = member || between(class[0], class[2], c, fold)
			class = class[3:]
		default:
			member = member || equal(class[0], c, fold)
			class = class[1:]
		}
	}
	return nil, member != negated
}

func equal(a, b byte, fold bool) bool {
	return a == b || fold && lower(a) == lower(b)
}

// between reports whether c is in the range with the ends a and b. The ends are
// put in order before they are folded, so a folded "[Z-a]" is empty.
func between(a, b, c byte, fold bool) bool {
	if int8(a) > int8(b) {
		a, b = b, a
	}
	return rank(a, fold) <= rank(c, fold) && rank(c, fold) <= rank(b, fold)
}

// rank is the place of c in the order of ranges. Redis folds with C's tolower,
// which also drops the sign of every char but 0xff, which it takes for EOF.
func rank(c byte, fold bool) int {
	if fold && c != 0xff {
		return int(lower(c))
	}
	return int(int8(c))
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
