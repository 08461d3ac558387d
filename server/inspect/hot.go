package inspect

import "fmt"

// HotKeys is the view of the keys that are used most. Rates are in uses a second.
type HotKeys struct {
	Seconds float64  `json:"seconds"`
	Rate    float64  `json:"rate"` // of all keys
	Keys    []HotKey `json:"keys"`
}

// A HotKey is one of those.
type HotKey struct {
	DB       int     `json:"db"`
	Name     string  `json:"name"`
	Uses     int     `json:"uses"`
	Rate     float64 `json:"rate"`
	Error    float64 `json:"error"` // of the rate
	BySecond []int   `json:"bySecond"`
}

func (in Inspector) showHotKeys(r *request) (view, error) {
	report := in.HotKeys.Report(r.Keyspace.Steady(), r.seconds)
	rate := func(uses int) float64 { return float64(uses) / report.Seconds }
	v := &HotKeys{Seconds: report.Seconds, Rate: rate(report.Uses), Keys: []HotKey{}}
	for _, k := range report.Keys[:min(len(report.Keys), r.count)] {
		v.Keys = append(v.Keys, HotKey{k.DB, r.name(k.DB, k.Name, k.NameLen), k.Uses, rate(k.Uses), rate(k.Error), k.BySecond})
	}
	return v, nil
}

func (h *HotKeys) draw(d *drawing) {
	d.line("over the last %.1f seconds, keys were used %.1f times a second", h.Seconds, h.Rate)
	t := table{{">db", "key", ">per second", ">error", ">share"}}
	for _, k := range h.Keys {
		bound := either(k.Error == 0, "exact", fmt.Sprintf("%.1f", k.Error))
		t.row(k.DB, k.Name, fmt.Sprintf("%.1f", k.Rate), bound, fmt.Sprintf("%.0f%%", 100*k.Rate/h.Rate))
	}
	if len(h.Keys) > 0 {
		d.table(t)
	} else if h.Rate > 0 {
		d.line("no key stands out")
	}
}
