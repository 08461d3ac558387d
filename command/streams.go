package command

func streamCommands() Family { return Family{} }
