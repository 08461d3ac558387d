package evict

const (
	maxCounter = 255
	// A new key starts above 0, or it would be the first to go, before it had a chance.
	initialCounter = 5
)

// increment is Redis's LFULogIncr. Eight bits cannot count uses one by one, so the counter is
// *logarithmic*: the higher it is, the less likely a use is to raise it. At the default factor
// of 10,
//
//	from counter   5    6    7    8    ...   254
//	one use in     1   11   21   31    ...  2491    raises it
//
// so it takes about 100 uses to reach 10, and 300,000 to reach 255.
func (e *Evictor) increment(counter int) int {
	odds := max(counter-initialCounter, 0)*e.settings.LFULogFactor + 1
	if counter < maxCounter && e.random.IntN(odds) == 0 {
		return counter + 1
	}
	return counter
}

// counter is the LFU counter as it stands now: Redis's LFUDecrAndReturn. It *decays* by one for each
// lfu-decay-time that the key has lain idle. Otherwise a key that was once popular would stay for ever.
func (e *Evictor) counter(a Access) int {
	if idle, period := a.age(e.minutes), e.settings.LFUDecayTime; period > 0 && idle >= period {
		return max(a.count()-idle/period, 0)
	}
	return a.count()
}
