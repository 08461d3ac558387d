package inspect

import (
	"slices"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/keyspace"
)

// A Pool is the view of the eviction pool or, with TRY, of a rehearsal.
type Pool struct {
	Policy     string      `json:"policy"`
	By         string      `json:"by"` // what a Candidate's Figure is
	Size       int         `json:"size"`
	Evicted    int64       `json:"evicted"`
	Candidates []Candidate `json:"candidates"` // the next to go first

	// These are of the rehearsal's last round.
	Rehearsal bool        `json:"rehearsal,omitempty"`
	Round     int         `json:"round,omitempty"`
	Sample    []Candidate `json:"sample,omitempty"`
	Victim    *Candidate  `json:"victim,omitempty"`
}

// A Candidate is a key, as it was ranked when it was sampled.
type Candidate struct {
	DB     int    `json:"db"`
	Name   string `json:"name"`
	Figure int64  `json:"figure"`
	Note   string `json:"note,omitempty"`
}

const (
	maxRounds       = 64
	maxBucketsTried = 1 << 14
)

func showPool(r *request) (view, error) {
	e := r.Keyspace.Evictor
	v := &Pool{Policy: e.Policy().String(), Size: evict.PoolSize, Evicted: r.Keyspace.Stats.Evicted, Candidates: []Candidate{}}
	if r.try > 0 {
		r.rehearse(v)
		return v, nil
	}
	v.By = figureOf(e)
	for _, c := range e.Pool() {
		k, found := r.Keyspace.Candidate(c.ID)
		if found {
			v.Candidates = append(v.Candidates, r.candidate(e, c, k))
		} else {
			v.Candidates = append(v.Candidates, Candidate{DB: int(c.ID.DB), Name: "(gone)", Note: "removed or moved since"})
		}
	}
	return v, nil
}

func figureOf(e *evict.Evictor) string {
	switch policy := e.Policy(); {
	case policy.Counts():
		return "counter"
	case policy.By == evict.TTL:
		return "seconds to live"
	case policy.By == evict.Random:
		return "lot"
	}
	return "seconds idle"
}

func (r *request) candidate(e *evict.Evictor, c evict.Candidate, k keyspace.Key) Candidate {
	v := Candidate{DB: int(c.ID.DB), Name: r.name(int(c.ID.DB), k.Name(), len(k.Name()))}
	switch figure, expired := e.Explain(c.Rank); {
	case expired:
		v.Note = "expired"
	case !e.Deserves(new(k.Evictable(c.ID)), c):
		v.Figure, v.Note = figure, "used since, so it will be spared"
	default:
		v.Figure = figure
	}
	return v
}

// rehearse takes its samples from where eviction does: the buckets in their order, or the index of keys with deadlines.
func (r *request) rehearse(v *Pool) {
	trial := r.Keyspace.Evictor.Rehearse()
	keys := r.firstKeys(r.try * trial.SampleSize())
	describe := func(all ...evict.Candidate) []Candidate {
		shown := []Candidate{}
		for _, c := range all {
			shown = append(shown, r.candidate(trial.Evictor, c, keys[c.ID.Spot]))
		}
		return shown
	}
	var (
		evictable []evict.Key // whose IDs are their places in keys
		ranked    []evict.Candidate
		victim    evict.Candidate
	)
	for i, k := range keys {
		evictable = append(evictable, k.Evictable(evict.ID{DB: int32(r.DB.ID()), Spot: uint64(i)}))
	}
	for sample := range slices.Chunk(evictable, trial.SampleSize()) {
		ranked, victim = trial.Round(sample)
		v.Round++
	}
	v.Rehearsal, v.By, v.Candidates = true, figureOf(trial.Evictor), describe(trial.Pool()...)
	if v.Round > 0 {
		v.Sample, v.Victim = describe(ranked...), &describe(victim)[0]
	}
}

// firstKeys returns up to so many of the keys that the policy lets go.
func (r *request) firstKeys(wanted int) (keys []keyspace.Key) {
	if r.Keyspace.Evictor.Policy().Volatile {
		return r.DB.FirstVolatile(wanted)
	}
	tried := 0
	for s, found := r.DB.NextInUse(0); found; s, found = r.DB.NextInUse(int(s) + 1) {
		d := r.DB.DictIn(s)
		for table, size := range d.Shape().Buckets {
			for bucket := max(d.Shape().RehashIdx, 0) * (1 - table); bucket < size; bucket++ {
				for e := range d.Chain(table, bucket) {
					keys = append(keys, keyspace.KeyIn(e))
				}
				if tried++; len(keys) >= wanted || tried >= maxBucketsTried {
					return keys[:min(len(keys), wanted)]
				}
			}
		}
	}
	return keys
}

func (p *Pool) draw(d *drawing) {
	d.line("policy %s, evicted %d; %s holds %d of %d", p.Policy, p.Evicted, either(p.Rehearsal, "a rehearsal's pool", "the pool"), len(p.Candidates), p.Size)
	switch {
	case p.Victim != nil:
		d.line("round %d sampled %d, and would evict %s", p.Round, len(p.Sample), p.Victim.Name)
	case p.Rehearsal:
		d.line("a rehearsal found no keys that the policy lets go")
	case len(p.Candidates) == 0:
		d.line("it fills only as keys are evicted; TRY shows how it would")
	}
	t := table{{">db", "key", ">" + p.By, ""}}
	for _, c := range p.Candidates {
		t.row(c.DB, c.Name, c.Figure, c.Note)
	}
	if len(p.Candidates) > 0 {
		d.table(t)
	}
}
