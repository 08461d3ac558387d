package differential

import (
	"slices"
	"strconv"
)

// A palette is the values of one round. Each round leaves some kinds of value
// out: with all of them in play, no set would stay an intset for long.
type palette struct {
	kinds        []func(*dice) string
	favourites   []string // drawn again and again, so that look-ups hit
	largestBatch int
}

func (d *dice) mixPalette() {
	p := palette{largestBatch: pick(d, 10, 150, 700)}
	for range pick(d, 1, 1, 2, 3, 5) {
		p.kinds = append(p.kinds, pick(d,
			(*dice).smallInteger, (*dice).integer, (*dice).integer, (*dice).word, (*dice).word,
			(*dice).nearNumber, (*dice).binary, (*dice).nearThreshold, (*dice).mixedLengths))
	}
	for range pick(d, 4, 10, 30) {
		p.favourites = append(p.favourites, pick(d, p.kinds...)(d))
	}
	d.palette = p
}

func (d *dice) value() string {
	if d.percent(75) {
		return pick(d, d.palette.favourites...)
	}
	return pick(d, d.palette.kinds...)(d)
}

func (d *dice) text(alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[d.IntN(len(alphabet))]
	}
	return string(text)
}

func (d *dice) word() string { return d.text("abcdeAB", 1+d.IntN(7)) }

func (d *dice) binary() string { return d.text("\x00\x01\r\n \"\x7f\x80\xfe\xffa0", d.IntN(8)) }

func (d *dice) nearNumber() string { return pick(d, pick(d, badIntegers...), pick(d, oddFloats...)) }

// nearThreshold has about the length at which an embstr ends, a ziplist is
// given up, or an entry makes its successor's header grow.
func (d *dice) nearThreshold() string {
	return d.text("ab", pick(d, 44, 64, 250, 254)+d.IntN(5)-2)
}

func (d *dice) mixedLengths() string {
	if d.percent(4) {
		// One letter compresses well, and many do not.
		return d.text(pick(d, "a", "abcdefghijklmnopqrstuvwxyz"), pick(d, 1000, 4090, 8185, 16380)+d.IntN(10))
	}
	return d.text("ab", d.IntN(100))
}

func (d *dice) smallInteger() string { return d.between(-20, 2000) }

// integer is close to a limit of the widths that ziplists and intsets use.
func (d *dice) integer() string {
	limit := pick[int64](d, 0, 0, 13, 1<<7, 1<<15, 1<<23, 1<<31, 1<<53, -1<<63)
	// Wrapping around at 2^63 lands next to the opposite limit.
	return strconv.FormatInt(pick(d, limit, -limit)+d.Int64N(5)-2, 10)
}

const maxInt64, minInt64 = "9223372036854775807", "-9223372036854775808"

var (
	badIntegers = []string{
		"", "x", "-", "-0", "+1", "01", " 1", "1 ", "1\x00", "1.0", "1e3", "0x10",
		"9223372036854775808", "-9223372036854775809", "18446744073709551616",
	}
	wildIntegers = slices.Concat(badIntegers, []string{
		"0", "-1", maxInt64, maxInt64, minInt64, minInt64, "-9223372036854775807", "4611686018427387904",
		"-4611686018427387904", "2147483647", "2147483648", "-2147483649", "4294967296", "536870913",
	})
	oddFloats = []string{
		"inf", "-inf", "+inf", "Infinity", "nan", "-0", "0.0", "1e308", "-1e308", "1e309", "5e-324", "1e-400",
		"1e17", "1e21", "1e-7", ".5", "5.", "+1.5", "1e", "1_0", "0x1p4", "0x10", "", " 1", "1 ", "1.5x",
		"9007199254740993", "3.0000000000000004", maxInt64, minInt64,
	}

	// No deadline is near: it has passed, or is more than a day away.
	times = map[string][]string{
		"seconds":      {"100000", "5000000", "9000000000"},
		"millis":       {"100000500", "5000000001", "9000000000000"},
		"unix-seconds": {"1", "4102444800", "4102444800", "4102444801", "5000000000"},
		"unix-millis":  {"1", "4102444800000", "4102444800499", "4102444800500", "281474976710656"},
	}
	wildTimes = []string{"0", "-1", "-100000", "", "x", "1.5", maxInt64, minInt64, "9223372036854776", "-9223372036854776"}
)

// score is always valid, as one bad score would void a whole batch.
func (d *dice) score() string {
	switch d.IntN(12) {
	case 0:
		return pick(d, "inf", "-inf", "0.1", "1e100", "1712345678901.5")
	case 1:
		return d.integer()
	case 2, 3, 4:
		return strconv.FormatFloat(d.NormFloat64()*5, 'f', pick(d, 1, 2, -1), 64)
	default:
		return d.between(-5, 5)
	}
}

func (d *dice) float() string { return d.usually(d.score(), oddFloats) }

func (d *dice) scoreBound(isMin bool) string {
	bound := pick(d, d.float(), d.between(0, 5), "+inf")
	if isMin {
		bound = pick(d, d.float(), d.between(-5, 0), "-inf")
	}
	return pick(d, "", "", "(") + bound
}

func (d *dice) lexBound(isMin bool) string {
	end := "+"
	if isMin {
		end = "-"
	}
	return d.usually(pick(d, end, "["+d.value(), "("+d.value()), []string{"-", "+", "[", "(", "", "a", "+a", "--"})
}
