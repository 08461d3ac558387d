package command

func bitEvents() eventSuite { return eventSuite{} }

func bitSweepKeys() []string { return nil }
