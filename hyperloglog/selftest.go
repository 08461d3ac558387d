package hyperloglog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// StandardError is that of an estimate, as a share of the true count: 1.04 / √Registers.
const StandardError = 1.04 / 128

// SelfTest is PFSELFTEST. It checks that no register disturbs another, that the two encodings agree,
// and that estimates are within six standard errors. It takes a few milliseconds.
func SelfTest(maxSparse int) error {
	packed, err := New(nil).ToDense()
	if err != nil {
		return err
	}
	rankFor := func(index int) uint8 { return uint8(murmur([]byte{byte(index), byte(index >> 8)}) & registerMask) }
	for index := range Registers {
		packed.raiseDense(index, rankFor(index))
	}
	for index := range Registers {
		if got, want := packed.Rank(index), rankFor(index); got != want {
			return fmt.Errorf("register %d holds %d, not %d", index, got, want)
		}
	}

	clear(packed[headerLen:])
	sketches, element := [...]Sketch{packed, New(nil)}, make([]byte, 8)
	for added, checkAt := 1, 1; added <= 100_000; added++ {
		binary.LittleEndian.PutUint64(element, uint64(added))
		for i := range sketches {
			if sketches[i], _, err = sketches[i].Add(element, maxSparse); err != nil {
				return err
			}
		}
		if added < checkAt {
			continue
		}
		checkAt *= 10
		first, firstErr := sketches[0].Count()
		second, secondErr := sketches[1].Count()
		if first != second || math.Abs(float64(first)-float64(added)) > math.Ceil(6*StandardError*float64(added)) {
			return errors.Join(firstErr, secondErr, fmt.Errorf("%d elements are estimated at %d and %d", added, first, second))
		}
	}
	return nil
}
