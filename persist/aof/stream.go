package aof

import (
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func (w *Rewriter) stream(scalar.Value, value.Object) {}
