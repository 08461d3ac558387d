package inspect

import (
	"slices"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/server/inspect/hotkeys"
)

func (r *request) parse(opts command.Options, allowed []string) (err error) {
	take := func(keyword string, operands int) bool {
		return slices.Contains(allowed, keyword) && opts.Take(keyword, operands)
	}
	for opts.More() && err == nil {
		switch {
		case opts.Take("json", 0):
			r.json = true
		case take("inside", 0):
			r.inside = true
		case take("from", 1):
			r.from = opts.Next()
		case take("find", 1):
			r.find = append([]byte{}, opts.Next()...) // the empty member is one too
		case take("count", 1):
			r.count, err = between("COUNT", opts.Next(), 1, maxCount)
		case take("slot", 1):
			r.slot, err = between("SLOT", opts.Next(), 0, slot.Count-1)
		case take("try", 1):
			r.try, err = between("TRY", opts.Next(), 1, maxRounds)
		case take("seconds", 1):
			r.seconds, err = between("SECONDS", opts.Next(), 1, hotkeys.MaxSeconds)
		default:
			err = command.ErrSyntax
		}
	}
	return err
}

func between(option string, arg []byte, lowest, highest int) (int, error) {
	n, err := command.ParseInt(arg)
	if err != nil || n < lowest || n > highest {
		return 0, command.Errorf("%s must be an integer from %d to %d", option, lowest, highest)
	}
	return n, nil
}

// start is the first position of the page, among so many: FROM, which counts from the end if it is
// negative, or else the usual one. Past the end it is the last.
func (r *request) start(all, usual int) (from int, err error) {
	if from = usual; r.from != nil {
		if from, err = command.ParseInt(r.from); err != nil {
			return 0, command.Errorf("FROM must be an integer")
		}
		if from < 0 {
			from += all
		}
	}
	return max(min(from, all-1), 0), nil
}

// pageOf is where the page starts that has a position.
func (r *request) pageOf(position int) int { return max(position, 0) / r.count * r.count }
