package cache

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// An entry is what a key holds on the server, or "" for nothing.
type entry string

const (
	valueTag       = "="
	leaseTag       = "?"
	absence  entry = "-"
)

// answers reports whether the entry is a value or an absence.
func (e entry) answers() bool { return e == absence || strings.HasPrefix(string(e), valueTag) }

// A Codec turns values into bytes and back, as package json does. Both methods are given a pointer to the value.
type Codec interface {
	Marshal(v any) ([]byte, error)
	Unmarshal(data []byte, v any) error
}

type jsonCodec struct{}

// Marshal refuses a value that JSON would change, such as a string that is not UTF-8, or a large integer in an interface.
func (jsonCodec) Marshal(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	back := reflect.New(reflect.TypeOf(v).Elem()).Interface()
	if err := json.Unmarshal(data, back); err != nil {
		return nil, fmt.Errorf("JSON cannot read it back, so give a Codec: %w", err)
	}
	if again, _ := json.Marshal(back); !bytes.Equal(data, again) {
		return nil, errors.New("JSON would change it (is there text that is not UTF-8, or an interface?), so give a Codec")
	}
	return data, nil
}

func (jsonCodec) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

// A codec turns values of one type into text and back.
type codec[V any] struct {
	format func(V) (string, error)
	parse  func(string) (V, error)
}

func newCodec[V any](given Codec) (codec[V], error) {
	if given != nil {
		return through[V](given), nil
	}
	// Text is kept out of JSON, which would replace any bytes that are not UTF-8.
	for _, text := range []any{verbatim[string](), verbatim[[]byte]()} {
		if c, fits := text.(codec[V]); fits {
			return c, nil
		}
	}
	if t := reflect.TypeFor[V](); hiddenFromJSON(t) {
		return codec[V]{}, fmt.Errorf("cache: JSON would store nothing of %v: export its fields, or give a Codec", t)
	}
	return through[V](jsonCodec{}), nil
}

func verbatim[V string | []byte]() codec[V] {
	return codec[V]{
		format: func(v V) (string, error) { return string(v), nil },
		parse:  func(text string) (V, error) { return V(text), nil },
	}
}

func through[V any](c Codec) codec[V] {
	return codec[V]{
		format: func(v V) (string, error) {
			data, err := c.Marshal(&v)
			return string(data), err
		},
		parse: func(text string) (v V, err error) {
			err = c.Unmarshal([]byte(text), &v)
			return v, err
		},
	}
}

func (c codec[V]) encode(v V) (entry, error) {
	text, err := c.format(v)
	if err != nil {
		return "", fmt.Errorf("cache: encoding a %T: %w", v, err)
	}
	return entry(valueTag + text), nil
}

func (c codec[V]) decode(e entry) (zero V, _ error) {
	if e == absence {
		return zero, ErrNotFound
	}
	v, err := c.parse(string(e[len(valueTag):]))
	if err != nil {
		return zero, fmt.Errorf("cache: decoding a %T: %w", v, err)
	}
	return v, nil
}

// hiddenFromJSON reports whether every value of the type would come back empty.
func hiddenFromJSON(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	p := reflect.PointerTo(t)
	return t.Kind() == reflect.Struct && t.NumField() > 0 &&
		!slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported) &&
		!p.Implements(reflect.TypeFor[json.Marshaler]()) && !p.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// copiedByAssignment reports whether two holders of one value of the type cannot change it for each other.
func copiedByAssignment(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return false
	case reflect.Array:
		return copiedByAssignment(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !copiedByAssignment(field.Type) {
				return t == reflect.TypeFor[time.Time]()
			}
		}
	}
	return true
}
