package cache

import (
	"encoding"
	"encoding/json"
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

// defaultCodec keeps text out of JSON, which would replace any bytes that are not UTF-8.
type defaultCodec struct{}

func (defaultCodec) Marshal(v any) ([]byte, error) {
	switch v := v.(type) {
	case *string:
		return []byte(*v), nil
	case *[]byte:
		return *v, nil
	}
	return json.Marshal(v)
}

func (defaultCodec) Unmarshal(data []byte, v any) error {
	switch v := v.(type) {
	case *string:
		*v = string(data)
	case *[]byte:
		*v = data
	default:
		return json.Unmarshal(data, v)
	}
	return nil
}

type codec[V any] struct{ Codec }

func newCodec[V any](given Codec) (codec[V], error) {
	if given != nil {
		return codec[V]{given}, nil
	}
	if t := reflect.TypeFor[V](); hiddenFromJSON(t) {
		return codec[V]{}, fmt.Errorf("cache: JSON would store nothing of %v: export its fields, or give a Codec", t)
	}
	return codec[V]{defaultCodec{}}, nil
}

func (c codec[V]) encode(v V) (entry, error) {
	data, err := c.Marshal(&v)
	if err != nil {
		return "", fmt.Errorf("cache: encoding a %T: %w", v, err)
	}
	return entry(valueTag + string(data)), nil
}

func (c codec[V]) decode(e entry) (V, error) {
	var v, zero V
	if e == absence {
		return zero, ErrNotFound
	}
	if err := c.Unmarshal([]byte(e[len(valueTag):]), &v); err != nil {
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
