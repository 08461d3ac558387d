package command

func fieldEvents() eventSuite { return eventSuite{} }

func fieldSweepKeys() []string { return nil }
