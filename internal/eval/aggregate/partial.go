package aggregate

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/ipcfile"
	"github.com/volley-arrow/volley/kernels"
)

// The metadata of a column of states.
const (
	signatureKey = "volley:aggregate"
	argumentsKey = "volley:arguments" // their types, as an IPC stream without batches, in base64
)

// nestedSuffix ends the name of the column that has the nested values of a column of states.
const nestedSuffix = ".value"

// signature says what a call's states mean: the function, and the types of its arguments.
func (c *Call) signature() string {
	names := make([]string, len(c.types))
	for i, t := range c.types {
		if names[i] = batch.StorageType(t).String(); batch.IsOpaque(t) {
			names[i] = "nested"
		}
	}
	return functionOf(c.written) + "(" + strings.Join(names, ", ") + ")"
}

func functionOf(written ast.Call) string {
	if written.Distinct {
		return written.Op + " distinct"
	}
	return written.Op
}

// Stored returns the calls whose results are c's state, as Arrow columns, and their fields.
// The first is binary. A second one holds the value that c has chosen, if that is nested.
func (c *Call) Stored(name string) ([]*Call, []arrow.Field, error) {
	arguments, err := encodeTypes(c.types)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", c.Text, err)
	}
	stored, signature := *c, c.signature()
	tag := checksum([]byte(signature))
	stored.Text, stored.Type, stored.Stores = "state of "+c.Text, arrow.BinaryTypes.Binary, true
	stored.Finish = func(out *batch.Vector, s Column, from, n int) error { return store(out, c.State, tag, s, from, n) }
	metadata := arrow.NewMetadata([]string{signatureKey, argumentsKey}, []string{signature, arguments})
	calls, fields := []*Call{&stored}, []arrow.Field{{Name: name, Type: stored.Type, Nullable: true, Metadata: metadata}}
	if batch.IsOpaque(c.Type) {
		calls, fields = append(calls, c), append(fields, arrow.Field{Name: name + nestedSuffix, Type: c.Type, Nullable: true})
	}
	return calls, fields, nil
}

// BindStored resolves an aggregate over the columns that [Call.Stored] gave for that name.
func BindStored(written ast.Call, name string, scope *eval.Scope) (*Call, error) {
	if written.Op == "" {
		return nil, errZeroAgg
	}
	states, err := scope.Find(name)
	if err != nil {
		return nil, err
	}
	signature, ok := states.Metadata.GetValue(signatureKey)
	if !ok || boundsOf(states.Type) != boundsOf(arrow.BinaryTypes.Binary) {
		return nil, fmt.Errorf("column %q does not hold states: they are binary, with the field metadata that Partial gave", name)
	}
	mismatch := fmt.Errorf("column %q holds states of %s, not of %s", name, ast.Printable(signature), ast.Printable(written.String()))
	encoded, _ := states.Metadata.GetValue(argumentsKey)
	args, err := decodeTypes(encoded)
	if err != nil {
		return nil, fmt.Errorf("column %q: %w: the types in its metadata: %w", name, batch.ErrCorrupt, err)
	}
	if !strings.HasPrefix(signature, functionOf(written)+"(") || len(args) != len(written.Args) {
		return nil, mismatch
	}
	c, err := resolve(written, args)
	if err != nil {
		return nil, err
	} else if c.signature() != signature {
		return nil, mismatch
	}
	state := merged{c.State, form{signature: ast.Printable(signature), tag: checksum([]byte(signature))}}
	for i, arg := range c.Args {
		state.args[i] = boundsOf(arg.Type)
	}
	c.State = state
	if c.Args = []*eval.Expr{eval.Ref(states)}; batch.IsOpaque(c.Type) {
		nested, err := scope.Find(name + nestedSuffix)
		if err == nil && !batch.IsOpaque(nested.Type) {
			err = fmt.Errorf("column %q has the type %s, which is not nested", nested.Name, nested.Type)
		}
		c.Type, c.Args = nested.Type, append(c.Args, eval.Ref(nested))
		return c, err
	}
	return c, nil
}

func encodeTypes(types []arrow.DataType) (string, error) {
	fields := make([]arrow.Field, len(types))
	for i, t := range types {
		if fields[i].Type = t; batch.IsOpaque(t) {
			fields[i].Type = arrow.StructOf()
		}
	}
	var stream bytes.Buffer
	err := ipc.NewWriter(&stream, ipc.WithSchema(arrow.NewSchema(fields, nil))).Close()
	return base64.StdEncoding.EncodeToString(stream.Bytes()), err
}

// decodeTypes returns an expression of each type.
func decodeTypes(encoded string) (args []*eval.Expr, err error) {
	stream, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, err
	}
	file, err := ipcfile.Open(stream)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for _, field := range file.Schema().Fields() {
		_, unfit := batch.NewImporter(nil, field.Type)
		args, err = append(args, eval.Ref(eval.Column{Field: field})), errors.Join(err, unfit)
	}
	return args, err
}

// merged is another state, whose rows are stored states.
type merged struct {
	Accumulator
	form
}

func (a merged) Add(s Column, ids []int32, args []*batch.Vector) error {
	return a.read(s, &reader{form: &a.form, ids: ids, states: args[0].Flat(), nested: args[len(args)-1].Flat()})
}

func (merged) Fold([]uint64, []*batch.Vector, kernels.Mask, int) bool { return false }
