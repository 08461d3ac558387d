package rdb

import "github.com/redglass/redglass/value"

func (w *Writer) stream(value.Object) {}

func (r *objectReader) stream(byte) value.Object { return nil }
