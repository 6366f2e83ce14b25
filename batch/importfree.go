package batch

// Free is Close, and also gives the importer's buffers back to its arena, which may live much longer.
// Vectors that it has loaded are no longer valid.
func (im *Importer) Free() {
	im.Close()
	im.staged.Free()
	Free(im.arena, &im.rows)
	Free(im.arena, &im.sizes)
	if e := im.encoded; e != nil {
		e.indices.Free()
		e.values.Free()
		e.staged.Free()
		e.entries.Free()
		Free(e.arena, &e.codes)
	}
}
