package command

func hashFieldCommands() Family { return Family{} }
