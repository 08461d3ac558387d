package stopwatch

// counterName is Linux's.
const counterName = "arch_sys_counter"

func counter() uint64
