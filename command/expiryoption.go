package command

import "github.com/redglass/redglass/keyspace"

// An expiryOption is the one of EX, PX, EXAT, PXAT and KEEPTTL or PERSIST that
// SET, MSETEX or GETEX was given.
type expiryOption struct {
	keyword string // "" if none was
	form    timeForm
	time    []byte // nil for KEEPTTL and PERSIST
}

func (form timeForm) keyword() string {
	return [...]string{inSeconds: "ex", inMilliseconds: "px", atSecond: "exat", atMillisecond: "pxat"}[form]
}

// takeTimeForm is Options.Take for any of those keywords.
func takeTimeForm(opts *Options, operands int) (_ timeForm, taken bool) {
	for _, form := range [...]timeForm{inSeconds, inMilliseconds, atSecond, atMillisecond} {
		if opts.Take(form.keyword(), operands) {
			return form, true
		}
	}
	return inSeconds, false
}

// take takes the next option, if it is about expiry and does not clash with an
// earlier one. bare is the keyword that has no time after it.
func (e *expiryOption) take(opts *Options, bare string) bool {
	keyword, before := "", *opts
	form, isTime := takeTimeForm(opts, 1)
	switch {
	case isTime:
		keyword = form.keyword()
	case opts.Take(bare, 0):
		keyword = bare
	}
	if keyword == "" || e.keyword != "" && e.keyword != keyword {
		*opts = before
		return false
	}
	e.keyword, e.form = keyword, form
	if keyword != bare {
		e.time = opts.Next()
	}
	return true
}

// parseExpiry is parseDeadline for SET and its kin, which take only a positive
// time.
func (c *Call) parseExpiry(arg []byte, form timeForm) (int64, error) {
	deadline, err := c.parseDeadline(arg, form)
	if _, origin := form.scale(c.Keyspace.Now()); err == nil && deadline <= origin {
		err = c.Spec.expireTimeError()
	}
	return deadline, err
}

// deadline is the one that SET and MSETEX are to give.
func (e *expiryOption) deadline(c *Call) (int64, error) {
	switch {
	case e.keyword == "":
		return keyspace.NoDeadline, nil
	case e.time == nil:
		return keyspace.KeepDeadline, nil
	}
	return c.parseExpiry(e.time, e.form)
}
