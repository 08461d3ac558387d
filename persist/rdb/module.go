package rdb

import (
	"fmt"
	"math"

	"github.com/redglass/redglass/bloom"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/value"
)

// In Redis a Bloom filter is a module's type. Such a value starts with an id: nine letters of
// six bits, and ten bits of version. Then each part has a tag, so that a tool can skip what it
// does not know. This is BF.RESERVE k 0.25 2 NONSCALING, with "cat" added:
//
//	07                            the type
//	81 30 16 E5 A2 89 BE FA 00    "MBbloom--", version 512
//	04 00 00 00 00 00 00 D0 3F    a double: the error rate
//	02 00   02 01                 two numbers: the expansion, and the layers
//	02 02   02 01   02 02         the layer's capacity, items and slices
//	05 02 01 80                   a string: its bits
//	00                            the end
//
// RedisBloom has the same name, but picks other bits for an item. It is at version 4. So it refuses
// our filters and we refuse its, where either would deny items that the filter holds.
const (
	bloomID = 0x3016E5A289BEF800 | 512

	moduleVersionMask = 1<<10 - 1

	tagEnd    = 0
	tagSigned = 1
	tagNumber = 2
	tagFloat  = 3
	tagDouble = 4
	tagString = 5
)

// moduleName spells the letters of an id.
func moduleName(id uint64) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	var name [9]byte
	for i := range name {
		name[i] = letters[id>>(58-6*i)&63]
	}
	return string(name[:])
}

func (w *Writer) bloom(f bloom.Filter) {
	w.length(bloomID)
	w.byte(tagDouble)
	w.uint64(math.Float64bits(f.ErrorRate()))
	w.taggedNumbers(f.Expansion(), f.Layers())
	for i := range f.Layers() {
		l := f.Layer(i)
		w.taggedNumbers(l.Capacity, l.Items, l.Slices)
		w.byte(tagString)
		w.string(l.Bits)
	}
	w.byte(tagEnd)
}

func (w *Writer) taggedNumbers(numbers ...int) {
	for _, n := range numbers {
		w.byte(tagNumber)
		w.length(n)
	}
}

func (r *objectReader) module(t byte) value.Object {
	switch id := r.number(); {
	case id == bloomID && t == typeModule:
		return r.bloom()
	case moduleName(id) == moduleName(bloomID):
		r.fault(disk.Unsupported, fmt.Sprintf("a filter of RedisBloom (the module type %s, version %d)", moduleName(id), id&moduleVersionMask))
	default:
		r.fault(disk.Unsupported, "a value of the module type "+moduleName(id))
	}
	return nil
}

// moduleAux passes over what a module has saved apart from any key. RediSearch and its kin write that
// even when they hold nothing, so to refuse it would shut out every server that merely has them loaded.
func (r *Reader) moduleAux() {
	name := moduleName(r.number())
	r.tag(tagNumber)
	r.number() // whether it came before the keys, or after
	for tag := r.number(); tag != tagEnd && r.err == nil; tag = r.number() {
		switch tag {
		case tagSigned, tagNumber:
			r.number()
		case tagFloat:
			r.bytes(4)
		case tagDouble:
			r.bytes(8)
		case tagString:
			r.value()
		default:
			r.damaged(fmt.Sprintf("no part of a module's data has the tag %d", tag))
		}
	}
	if r.err == nil && r.options.OnModule != nil {
		r.options.OnModule(name)
	}
}

func (r *objectReader) bloom() value.Object {
	r.tag(tagDouble)
	ref, err := bloom.NewBare(r.values.Mem, math.Float64frombits(r.uint64()), r.taggedNumber())
	if err != nil {
		r.damaged("a malformed Bloom filter: " + err.Error())
		return nil
	}
	o, layers := r.values.AdoptBloom(ref), r.taggedNumber()
	if layers < 1 {
		r.damaged("a Bloom filter has no layers")
	}
	for ; layers > 0 && r.err == nil; layers-- {
		l := bloom.Layer{Capacity: r.taggedNumber(), Items: r.taggedNumber(), Slices: r.taggedNumber()}
		r.tag(tagString)
		l.Bits = r.string()
		if err := r.values.Bloom(o).Append(l); err != nil {
			r.damaged("a malformed Bloom filter: " + err.Error())
		}
	}
	r.tag(tagEnd)
	return o
}

func (r *objectReader) tag(want uint64) {
	if r.number() != want {
		r.damaged("a part of a module's data has the wrong tag")
	}
}

// taggedNumber may be negative, if the number is too large for an int.
func (r *objectReader) taggedNumber() int {
	r.tag(tagNumber)
	return int(r.number())
}
