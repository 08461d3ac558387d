package command

func hyperLogLogCommands() Family { return Family{} }
