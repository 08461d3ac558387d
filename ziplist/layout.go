package ziplist

import (
	"fmt"
	"strings"
)

// Layout shows a person the ziplist's bytes: its header, and a line for each entry.
func (z Ziplist) Layout() string {
	const maxShown = 40 // characters of a string
	var text strings.Builder
	fmt.Fprintf(&text, "zlbytes %d, zltail %d, zllen %d\n", len(z), z.Last(), z.zllen())
	const row = "%6v  %-14v  %-14v  %v\n"
	fmt.Fprintf(&text, row, "offset", "prevlen", "encoding", "value")
	for p := First; p != z.End(); p = z.Next(p) {
		encoding := p + Pos(z.prevlenWidthAt(p))
		_, content, _ := z.locate(p)
		v, _ := z.Read(p)
		shown := fmt.Sprintf("%.*q", maxShown, v.Text())
		if v.IsInt() {
			n, _ := v.Int()
			shown = fmt.Sprint(n)
		}
		fmt.Fprintf(&text, row, p, fmt.Sprintf("% X", []byte(z[p:encoding])), fmt.Sprintf("% X", []byte(z[encoding:content])), shown)
	}
	return text.String()
}
