package differential

func fieldTopics() []topic { return nil }
