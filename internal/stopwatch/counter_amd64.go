package stopwatch

// counterName is Linux's.
const counterName = "tsc"

func counter() uint64
