package dict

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
