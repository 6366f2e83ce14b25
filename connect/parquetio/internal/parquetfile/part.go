package parquetfile

// GroupSizes returns the stored bytes of each row group that has rows.
func (f *File) GroupSizes() []int64 {
	sizes := make([]int64, len(f.footer.Groups))
	for i, g := range f.footer.Groups {
		for _, c := range g.Chunks {
			sizes[i] += c.Pages.Size
		}
	}
	return sizes
}

// Part returns a file of the row groups from first up to end, of those that [File.GroupSizes] lists.
func (f *File) Part(first, end int) *File {
	part, footer := *f, *f.footer
	footer.Groups, part.footer, part.starts = footer.Groups[first:end], &footer, nil
	for _, start := range f.starts[first : end+1] {
		part.starts = append(part.starts, start-f.starts[first])
	}
	return &part
}
