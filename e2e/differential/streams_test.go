package differential

func streamTopics() []topic { return nil }
