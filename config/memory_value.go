package config

import (
	"strconv"
	"strings"

	"github.com/redglass/redglass/evict"
)

// Defrag is activedefrag and the settings that go with it.
type Defrag struct {
	Active                         bool
	IgnoreBytes                    int
	ThresholdLower, ThresholdUpper int // waste, in percent of the memory in use
	CycleMin, CycleMax             int // percent of the time
	MaxScanFields                  int
}

// A ClientsLimit is a value of maxmemory-clients. One field at most is set; none means no limit.
type ClientsLimit struct {
	Auto    bool
	Bytes   int64
	Percent int // of maxmemory
}

func clientsLimit(p *ClientsLimit) value {
	parse := func(text string) (ClientsLimit, error) {
		if n, err := parseSize(text, 0); err == nil || strings.EqualFold(text, "auto") {
			return ClientsLimit{Auto: err != nil, Bytes: n}, nil
		}
		digits, isPercent := strings.CutSuffix(text, "%")
		n, err := parseInteger(digits, 0, maxInt64)
		switch {
		case !isPercent || err != nil:
			err = problem("argument must be a memory or percent value")
		case n > 100:
			err = problem("percentage argument must be less or equal to 100")
		}
		return ClientsLimit{Percent: n}, err
	}
	return variable(p, "auto, size or percentage", parse, func(l ClientsLimit) string {
		switch {
		case l.Auto:
			return "auto"
		case l.Percent > 0:
			return strconv.Itoa(l.Percent) + "%"
		}
		return strconv.FormatInt(l.Bytes, 10)
	})
}

// evictionPolicy's error is Redis 7.4's, which lists only the eight policies that it has.
func evictionPolicy(p *evict.Policy) value {
	var names []string
	for _, policy := range evict.Policies() {
		names = append(names, policy.String())
	}
	parse := func(text string) (evict.Policy, error) {
		if policy, known := evict.ParsePolicy(text); known {
			return policy, nil
		}
		return evict.Policy{}, notOneOf(strings.Join(names[:8], ", "))
	}
	return variable(p, strings.Join(names, ", "), parse, evict.Policy.String)
}
