// Package info writes the text of INFO, which many parts of the server add to:
//
//	# Keyspace                  a section
//	hz:10                       a field
//	db0:keys=1,expires=0        a field of several parts
//
// A line of CLIENT LIST is parts too, with spaces between them and no field's name.
//
// Dashboards ask for these all the time, so nothing here allocates or goes through fmt.
package info

import "strconv"

// A Report is text that is being written. The zero value is empty.
type Report struct{ text []byte }

// Take returns the text and empties the Report. The text is valid until more is written.
func (r *Report) Take() []byte {
	const maxKept = 64 << 10 // bytes
	text := r.text
	if r.text = text[:0]; cap(text) > maxKept {
		r.text = nil
	}
	return text
}

// Section starts one.
func (r *Report) Section(title string) {
	if len(r.text) > 0 {
		r.end(r.text)
	}
	r.end(append(append(r.text, "# "...), title...))
}

func (r *Report) begin(name string) []byte { return append(append(r.text, name...), ':') }
func (r *Report) end(text []byte)          { r.text = append(text, '\r', '\n') } //nolint:gocritic // text goes on from r.text

// Text adds a field. Line breaks in its value become spaces, so that it cannot pose as another.
func (r *Report) Text(name, value string) {
	text := append(r.begin(name), value...)
	for i := len(text) - len(value); i < len(text); i++ {
		if text[i] == '\r' || text[i] == '\n' {
			text[i] = ' '
		}
	}
	r.end(text)
}

// Number adds a field that is one.
func (r *Report) Number(name string, n int64) { r.end(appendInt(r.begin(name), n)) }

// Count is Number for an int.
func (r *Report) Count(name string, n int) { r.Number(name, int64(n)) }

// Flag adds a field that is 1 or 0.
func (r *Report) Flag(name string, set bool) {
	if set {
		r.Number(name, 1)
	} else {
		r.Number(name, 0)
	}
}

// Zeros adds counts of things that this server does not have.
func (r *Report) Zeros(names ...string) {
	for _, name := range names {
		r.Number(name, 0)
	}
}

// Decimal adds a number with so many places after its point.
func (r *Report) Decimal(name string, x float64, places int) {
	r.end(appendDecimal(r.begin(name), x, places))
}

// Percentage adds a number with a percent sign.
func (r *Report) Percentage(name string, percent float64) {
	r.end(append(appendDecimal(r.begin(name), percent, 2), '%'))
}

// Percent is how many hundredths a part is of a whole, which may be 0.
func Percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

// Size adds a number of bytes twice: for programs, and for people.
func (r *Report) Size(name string, bytes int) {
	r.Count(name, bytes)
	r.end(AppendSize(append(append(r.text, name...), "_human:"...), bytes))
}

// AppendSize appends a number of bytes for people, such as 1.50K.
func AppendSize(text []byte, bytes int) []byte {
	scaled, unit := float64(bytes), 0
	for ; scaled >= 1024 && unit < 5; unit++ {
		scaled /= 1024
	}
	return append(appendDecimal(text, scaled, min(unit, 1)*2), "BKMGTP"[unit])
}

// appendInt spares a call for the single digits that most figures are.
func appendInt(text []byte, n int64) []byte {
	if uint64(n) < 10 {
		return append(text, '0'+byte(n))
	}
	return strconv.AppendInt(text, n, 10)
}

func appendDecimal(text []byte, x float64, places int) []byte {
	return strconv.AppendFloat(text, x, 'f', places, 64)
}

// Parts is a line of name=value that is being written. Their text must have no line breaks.
type Parts struct {
	report    *Report
	start     int // of the first
	separator byte
}

// Field starts a field of parts. Its name is in two pieces, such as "cmdstat_" and "get".
func (r *Report) Field(prefix, name string) Parts {
	r.text = append(r.text, prefix...)
	r.text = r.begin(name)
	return Parts{r, len(r.text), ','}
}

// Line starts a line of CLIENT LIST.
func (r *Report) Line() Parts { return Parts{r, len(r.text), ' '} }

func (p Parts) begin(name string) []byte {
	text := p.report.text
	if len(text) > p.start {
		text = append(text, p.separator)
	}
	return append(append(text, name...), '=')
}

func (p Parts) with(text []byte) Parts {
	p.report.text = text
	return p
}

// Text adds a part.
func (p Parts) Text(name, value string) Parts { return p.with(append(p.begin(name), value...)) }

// Bytes is Text for bytes.
func (p Parts) Bytes(name string, value []byte) Parts { return p.with(append(p.begin(name), value...)) }

// Int adds an integer.
func (p Parts) Int(name string, n int) Parts { return p.Int64(name, int64(n)) }

// Int64 adds an integer.
func (p Parts) Int64(name string, n int64) Parts { return p.with(appendInt(p.begin(name), n)) }

// Decimal adds a number with so many places after its point.
func (p Parts) Decimal(name string, x float64, places int) Parts {
	return p.with(appendDecimal(p.begin(name), x, places))
}

// End ends the line. That of CLIENT LIST has no carriage return.
func (p Parts) End() {
	if r := p.report; p.separator == ' ' {
		r.text = append(r.text, '\n')
	} else {
		r.end(r.text)
	}
}
