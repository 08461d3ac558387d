package command

func geoCommands() Family { return Family{} }
