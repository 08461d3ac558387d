package dict

import "iter"

// These show how a dict is laid out. None takes a step of a rehash.

// Chain yields the entries of one bucket, in ht[0] or ht[1].
func (d Dict) Chain(table, bucket int) iter.Seq[Entry] {
	return d.chain(d.buckets(&d.ht[table])[bucket])
}

// BucketOf returns the bucket that a key is in, or else the one where it would be added.
func (d Dict) BucketOf(key []byte) (table, bucket int) {
	hash := d.env.hash(key)
	if _, t := d.seek(hash, key); t == &d.ht[1] {
		table = 1
	}
	return table, int(hash & d.ht[table].sizemask)
}

// Chains counts the buckets of each table by the length of their chain: the first count is of the
// empty ones. It walks the whole dict.
func (d Dict) Chains() (counts [2][]int) {
	for i, t := range d.tables() {
		for _, head := range d.buckets(&t)[:t.size()] {
			length := 0
			for range d.chain(head) {
				length++
			}
			for len(counts[i]) <= length {
				counts[i] = append(counts[i], 0)
			}
			counts[i][length]++
		}
	}
	return counts
}
