package command

func bitmapCommands() Family { return Family{} }
