package schema

import (
	"bytes"
	"encoding/base64"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ipcfile"
)

// writtenSchema returns the Arrow schema that a file was written from, or nil. It only refines
// the file's own, so one that cannot be read, as from a later version of Arrow, is left aside.
func writtenSchema(encoded []byte) *arrow.Schema {
	message, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(encoded, "="))
	if err != nil {
		return nil
	}
	written, _ := ipcfile.ReadSchema(message)
	return written
}

func restoreAll(nodes []*Node, written []arrow.Field) {
	if len(nodes) != len(written) {
		return
	}
	for i, n := range nodes {
		if n.Field.Name == written[i].Name {
			n.restore(written[i])
		}
	}
}

// restore gives a node what Parquet could not record of the field that it was written from.
func (n *Node) restore(written arrow.Field) {
	t := batch.ValueType(written.Type)
	extension, extended := t.(arrow.ExtensionType)
	if extended {
		t = extension.StorageType()
	}
	if len(n.Children) == 0 {
		n.Field.Type = n.Leaf.restored(n.Field.Type, t)
	} else {
		n.restoreNested(t)
	}
	if extended && arrow.TypeEqual(n.Field.Type, t) {
		n.Field.Type = extension
	}
	if written.HasMetadata() {
		merged := n.Field.Metadata.ToMap()
		for i, key := range written.Metadata.Keys() {
			merged[key] = written.Metadata.Values()[i]
		}
		n.Field.Metadata = arrow.MetadataFrom(merged)
	}
}

func (n *Node) restoreNested(written arrow.DataType) {
	item := n.Children[0]
	switch written := written.(type) {
	case *arrow.StructType:
		if n.Field.Type.ID() == arrow.STRUCT {
			restoreAll(n.Children, written.Fields())
			n.Field.Type = arrow.StructOf(fieldsOf(n.Children)...)
		}
	case *arrow.MapType:
		if n.Field.Type.ID() == arrow.MAP {
			item.Children[0].restore(written.KeyField())
			item.Children[1].restore(written.ItemField())
			n.setMap()
		}
	case arrow.ListLikeType:
		if n.Field.Type.ID() != arrow.LIST {
			return
		}
		item.restore(written.ElemField())
		item.Field.Name = written.ElemField().Name
		switch fixed, ok := written.(*arrow.FixedSizeListType); {
		case ok && 0 < fixed.Len() && fixed.Len() <= maxFixedWidth:
			n.Field.Type = arrow.FixedSizeListOfField(fixed.Len(), item.Field)
		case written.ID() == arrow.LARGE_LIST:
			n.Field.Type = arrow.LargeListOfField(item.Field)
		default:
			n.Field.Type = arrow.ListOfField(item.Field)
		}
	}
}

// restored returns the written type if the values that are read are of it too.
func (l *Leaf) restored(read, written arrow.DataType) arrow.DataType {
	same := false
	switch read := read.(type) {
	case *arrow.TimestampType:
		switch written, ok := written.(*arrow.TimestampType); {
		case !ok:
		case l.Type == format.Int96:
			return &arrow.TimestampType{Unit: max(read.Unit, written.Unit), TimeZone: written.TimeZone}
		case read.TimeZone != "" && written.TimeZone != "":
			return &arrow.TimestampType{Unit: read.Unit, TimeZone: written.TimeZone}
		}
	case *arrow.Int64Type:
		same = written.ID() == arrow.DURATION || written.ID() == arrow.DATE64 || written.ID() == arrow.TIMESTAMP
	case *arrow.Int32Type:
		same = written.ID() == arrow.TIME32
	case *arrow.StringType:
		same = written.ID() == arrow.LARGE_STRING || written.ID() == arrow.STRING_VIEW
	case *arrow.BinaryType:
		same = written.ID() == arrow.LARGE_BINARY || written.ID() == arrow.BINARY_VIEW
	}
	if same {
		return written
	}
	return read
}
