package command

func sortCommands() Family { return Family{} }
