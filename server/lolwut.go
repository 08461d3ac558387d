package server

import (
	"math/rand/v2"
	"strings"

	"github.com/redglass/redglass/command"
)

// lolwut draws a skyline that is a skip list: each tower has one more storey with a chance of a half.
func lolwut(call *command.Call) error {
	const towers, storeys = 16, 6
	if opts := command.Options(call.Args[1:]); opts.Take("version", 1) {
		if _, err := command.ParseInt(opts.Next()); err != nil {
			return err
		}
	}
	var heights [towers]int
	for i := range heights {
		for heights[i] = 1; heights[i] < storeys && rand.IntN(2) == 0; {
			heights[i]++
		}
	}
	var picture strings.Builder
	for storey := storeys; storey > 0; storey-- {
		picture.WriteString("[]")
		for _, height := range heights {
			if height >= storey {
				picture.WriteString("->[]")
			} else {
				picture.WriteString("----")
			}
		}
		picture.WriteString("->\n")
	}
	call.Reply.Verbatim(picture.String() + "\nA skip list, by the toss of a coin. Redglass " + Version + ", following Redis ver. " + RedisVersion + "\n")
	return nil
}
