package keyspace

import "github.com/redglass/redglass/arena"

// Expired reports whether a key's time is up. Only Peek and Snapshot give such keys.
func (db *DB) Expired(k Key) bool {
	return k.volatile() && k.Deadline() < db.ks.now && !db.ks.Replaying
}

// TooLate reports whether a key that is given this deadline is to go at once.
func (ks *Keyspace) TooLate(deadline int64) bool {
	return deadline <= ks.now && !ks.Replaying || deadline < 0
}

// expire removes a key whose deadline has passed.
func (db *DB) expire(k Key) {
	if db.ks.KeepExpired {
		return
	}
	db.ks.Stats.Expired++
	db.discard(k, "expired", db.ks.Lazy.Expire)
}

// These are Redis's figures for an active-expire-effort of 1, and what each
// further step of effort adds.
const (
	keysPerSample, keysPerEffort          = 20, 5
	toleratedPercent, percentLessByEffort = 10, 1

	maxEffort     = 10
	maxSampleSize = keysPerSample + (maxEffort-1)*keysPerEffort
)

// ExpireSome removes expired keys that nobody has asked for. It is Redis's
// activeExpireCycle.
//
// Checking every volatile key would take too long, so it checks a random sample
// of each database. If more than a tenth of the sample had expired, many more
// are likely to have, and it samples again. So the work follows the need, and
// about a tenth of the volatile keys at most are dead weight. Fields that have expired go
// by turns with them.
//
// It reports whether it had to stop because timeLeft returned false. The next
// call then starts with the next database, so that none is starved.
func (ks *Keyspace) ExpireSome(effort int, timeLeft func() bool) (more bool) {
	size := keysPerSample + (effort-1)*keysPerEffort
	tolerated := toleratedPercent - (effort-1)*percentLessByEffort
	for range ks.dbs {
		ks.nextToSample = (ks.nextToSample + 1) % len(ks.dbs)
		db := ks.dbs[ks.nextToSample]
		worthSampling := db.volatile.len > 0
		for worthSampling || db.fieldsAreDue() {
			if worthSampling {
				sampled, expired := db.expireSample(size)
				worthSampling = expired*100 > sampled*tolerated
			}
			db.expireSomeFields()
			if !timeLeft() {
				return true
			}
			worthSampling = worthSampling && db.volatile.len > 0
		}
		if db.volatile.len == 0 {
			db.avgTTL = 0
		}
	}
	return false
}

// expireSample removes the expired keys of one sample. From the rest it keeps two running
// averages for INFO.
func (db *DB) expireSample(size int) (sampled, expired int) {
	var room [maxSampleSize]int
	places := db.sample(room[:min(size, db.volatile.len)])
	var ttlSum float64
	for _, place := range places {
		if place >= db.volatile.len { // the index has shrunk since
			continue
		}
		sampled++
		if k := db.volatile.key(place); db.Expired(k) {
			db.expire(k)
			expired++
		} else {
			ttlSum += float64(k.Deadline() - db.ks.now)
		}
	}
	db.ks.Stats.StaleShare += (float64(expired)/float64(max(sampled, 1)) - db.ks.Stats.StaleShare) / 20
	if sampled > expired {
		mean := int64(min(ttlSum/float64(sampled-expired), 1<<62))
		if db.avgTTL == 0 {
			db.avgTTL = mean
		}
		db.avgTTL += (mean - db.avgTTL) / 50 // each sample counts for 2%
	}
	return sampled, expired
}

// sample fills places with places in the index: all there are, or else random
// ones. It prefetches their keys, and the chains that the expired must leave.
func (db *DB) sample(places []int) []int {
	for i := range places {
		places[i] = len(places) - 1 - i // from the end, so that a removal moves no key that is yet to be seen
		if len(places) < db.volatile.len {
			places[i] = db.ks.Values.Random.IntN(db.volatile.len)
		}
		arena.PrefetchAt(db.volatile.slot(places[i]))
	}
	for _, place := range places {
		db.ks.Values.Mem.Prefetch(*db.volatile.slot(place))
	}
	for _, place := range places {
		if k := db.volatile.key(place); db.Expired(k) {
			db.ks.expiring.Add(db.dictOf(k.Name()), k.Name())
		}
	}
	db.ks.expiring.Run()
	db.ks.expiring.Reset()
	return places
}
