package sentinel

import (
	"io"
	"net"
	"sync/atomic"
)

// A proxy carries the replication links. Once stalled it passes nothing more on, as a network does
// that has begun to lose every packet, and neither end is told.
type proxy struct {
	net.Listener
	stalled atomic.Bool
}

func startProxy(target string) (*proxy, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{Listener: l}
	go func() {
		for {
			replica, err := l.Accept()
			if err != nil {
				return
			}
			primary, err := net.Dial("tcp", target)
			if err != nil {
				replica.Close()
				continue
			}
			go p.carry(primary, replica)
			go p.carry(replica, primary)
		}
	}()
	return p, nil
}

func (p *proxy) carry(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(valve{to, &p.stalled}, from) // however it ends, the link is over
}

type valve struct {
	to   io.Writer
	shut *atomic.Bool
}

func (v valve) Write(b []byte) (int, error) {
	if v.shut.Load() {
		return len(b), nil
	}
	return v.to.Write(b)
}
