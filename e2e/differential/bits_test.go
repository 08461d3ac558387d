package differential

func bitTopics() []topic { return nil }
