package persist

// A task is work on another goroutine, and what the loop is to do with its result. Redis
// has its bio threads for the like.
type task struct {
	done chan struct{}
	err  error
	then func(error) // nil once it has been called, or is no longer wanted
}

func (p *Persister) startTask(work func() error, then func(error)) *task {
	t := &task{done: make(chan struct{}), then: then}
	go func() {
		t.err = work()
		close(t.done)
		p.Post(t.finish)
	}()
	return t
}

// finish waits for the work, if it must, and acts on its result.
func (t *task) finish() {
	<-t.done
	if then := t.then; then != nil {
		t.then = nil
		then(t.err)
	}
}

// succeeded does not wait.
func (t *task) succeeded() bool {
	select {
	case <-t.done:
		return t.err == nil
	default:
		return false
	}
}

// abandon waits for the work, and ignores its result.
func (t *task) abandon() {
	<-t.done
	t.then = nil
}
