package rdb

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/redglass/redglass/persist/disk"
)

// A library of functions is stored as its code, which is run again when it is loaded:
//
//	f5           12   23 21 6c 75 61 20 ...
//	opFunction   18   "#!lua name=..."
//
// The payload of FUNCTION DUMP is those of all libraries, and then the tail that DUMP's has.

func (w *Writer) libraries(codes []string) {
	for _, code := range codes {
		w.byte(opFunction)
		w.length(len(code))
		w.text(code)
	}
}

// DumpLibraries writes the payload of FUNCTION DUMP.
func (w *Writer) DumpLibraries(to io.Writer) error {
	w.start(to, false)
	w.libraries(w.Libraries)
	return w.finishPayload(writtenVersion)
}

func (r *Reader) library() {
	if code := r.string(); r.err == nil && r.options.OnLibrary != nil {
		if err := r.options.OnLibrary(string(code)); err != nil {
			r.fault(disk.Unsupported, "a library of functions that cannot be loaded: "+err.Error())
		}
	}
}

// ReadLibraries returns the code of each library in a payload of FUNCTION DUMP. Its errors are in Redis's words.
func ReadLibraries(payload []byte) (codes []string, _ error) {
	if len(payload) < payloadTailSize {
		return nil, ErrPayload
	}
	body, summed := payload[:len(payload)-payloadTailSize], payload[:len(payload)-checksumSize]
	version := int(binary.LittleEndian.Uint16(payload[len(body):]))
	if version > newestVersion && version != valkeyVersion || Checksum(0, summed) != binary.LittleEndian.Uint64(payload[len(summed):]) {
		return nil, ErrPayload
	}
	d := decoder{in: new(disk.Reader)}
	for d.in.Reset(body); d.in.Left() > 0; {
		if d.byte() != opFunction {
			return nil, errors.New("given type is not a function")
		}
		codes = append(codes, string(d.string()))
		if d.err != nil {
			return nil, errors.New("failed loading the given functions payload")
		}
	}
	return codes, nil
}
