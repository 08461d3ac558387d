package replication

import "sync"

// To load a snapshot is to wait for the network and to change the data, by turns. The loop may not
// wait, and no other goroutine may touch the data. So an attempt's goroutine *visits*: it asks the
// loop to stand still, does a little in its place, and leaves. The data never has two owners at once.
//
//	attempt   read the socket ...  Enter   parse 128 KiB   Leave   read the socket ...
//	loop      serve clients ..........     stands still    serve clients ...
type visits struct {
	sync.WaitGroup // of the attempts
	host           Host
	admit, left    chan struct{}
}

func (v *visits) init(host Host) {
	v.host, v.admit, v.left = host, make(chan struct{}), make(chan struct{})
}

// finish is for a loop that reads no more mail. The attempts have been cancelled, and may yet have to
// clear up.
func (v *visits) finish() {
	over := make(chan struct{})
	go func() {
		v.Wait()
		close(over)
	}()
	for {
		select {
		case v.admit <- struct{}{}:
			<-v.left
		case <-over:
			return
		}
	}
}

// Enter waits until the loop stands still. It returns an error if the attempt is no longer wanted,
// but Leave must follow all the same.
func (a *attempt) Enter() error {
	v := &a.link.node.visits
	v.host.Post(func() {
		v.admit <- struct{}{}
		<-v.left
	})
	<-v.admit
	return a.ctx.Err()
}

// Leave lets the loop go on.
func (a *attempt) Leave() { a.link.node.visits.left <- struct{}{} }

// visit calls f in the loop's place, if the attempt is still wanted.
func (a *attempt) visit(f func()) error {
	err := a.Enter()
	if err == nil {
		f()
	}
	a.Leave()
	return err
}
