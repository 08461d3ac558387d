package command

func streamEvents() eventSuite { return eventSuite{} }

func streamSweepKeys() []string { return nil }
