package command

func bloomCommands() Family { return Family{} }
