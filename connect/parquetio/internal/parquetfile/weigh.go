package parquetfile

// pageRows is about the most rows that writers put in a page. Some make one of a whole row group.
const pageRows = 128 << 10

// pageBytes guesses the size of a field's page, as stored and decompressed, from a few row groups.
func (f *File) pageBytes(field int) (most int64) {
	leaf, groups := f.schema.Fields[field].Leaf, f.footer.Groups
	for i := 0; leaf != nil && i < len(groups); i += 1 + len(groups)/4 {
		chunk := &groups[i].Chunks[leaf.Index]
		most = max(most, (chunk.PlainSize+chunk.Pages.Size)/((groups[i].Rows-1)/pageRows+1))
	}
	return most
}
