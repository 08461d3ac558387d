package rdb

func (w *Writer) libraries(codes []string) {
	for _, code := range codes {
		w.byte(opFunction)
		w.length(len(code))
		w.text(code)
	}
}

func (r *Reader) library() {
	if code := r.string(); r.err == nil && r.options.OnLibrary != nil {
		if err := r.options.OnLibrary(string(code)); err != nil {
			r.damaged("a library of functions cannot be loaded: " + err.Error())
		}
	}
}
