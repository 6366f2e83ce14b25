// Package arrays takes whole Arrow arrays to vectors and back, for connectors that do so outside a scan.
package arrays

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// Load sets dst to the selected rows of an array, which must outlive the use of dst.
func Load(dst *batch.Vector, importer *batch.Importer, data arrow.ArrayData, sel batch.Selection) error {
	whole := []batch.Array{{Data: data, Rows: data.Len()}}
	batch.Resolve(whole)
	return importer.Load(dst, &whole[0], 0, data.Len(), sel)
}

// Copy returns the selected rows of an array, and nothing else of its buffers, in a type whose vectors are
// of the same form. edit, if not nil, sees them on their way. mem is as for [batch.Exporter.Export].
// Its scratch is on the Go heap. The caller releases the result.
func Copy(mem memory.Allocator, data arrow.ArrayData, sel batch.Selection, to arrow.DataType, edit func(*batch.Vector) error) (arrow.ArrayData, error) {
	importer, err := batch.NewImporter(nil, data.DataType())
	if err != nil {
		return nil, err
	}
	defer importer.Close()
	exporter, err := batch.NewExporter(to)
	if err != nil {
		return nil, err
	}
	rows := batch.NewVector(nil)
	if err = Load(rows, importer, data, sel); err == nil && edit != nil {
		err = edit(rows)
	}
	if err != nil {
		return nil, err
	}
	return exporter.Export(mem, rows)
}
