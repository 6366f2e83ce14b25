package colops

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
)

// Project computes a batch's new columns. One that it only passes on stays unloaded.
type Project struct {
	Exprs    []*eval.Expr
	Compiler eval.Compiler
}

// Start implements [Operator].
func (p *Project) Start(next Stage) Stage {
	compiler := p.Compiler
	s := &projectStage{Stage: next, columns: make([]projected, len(p.Exprs)), out: batch.New(compiler.Arena, len(p.Exprs))}
	for i, e := range p.Exprs {
		if id, ok := e.Column(); ok {
			s.columns[i].position = compiler.Positions[id]
		} else {
			s.columns[i].node = compiler.Compile(e)
		}
	}
	return s
}

type projectStage struct {
	Stage
	columns []projected
	in, out *batch.Batch
}

type projected struct {
	position int // in the input, if there is no node
	node     *eval.Node
	result   *batch.Vector
}

func (s *projectStage) Push(b *batch.Batch) (err error) {
	for i := range s.columns {
		if c := &s.columns[i]; c.node != nil {
			if c.result, err = c.node.Eval(b); err != nil {
				return err
			}
		}
	}
	s.in = b
	s.out.Reset(s, b.Len)
	return s.Stage.Push(s.out)
}

func (s *projectStage) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	c := &s.columns[column]
	if c.node == nil {
		return s.in.Load(dst, c.position, sel)
	}
	dst.Take(c.result, sel)
	return nil
}

func (s *projectStage) Arrow(column int) (arrow.ArrayData, int) {
	if c := &s.columns[column]; c.node == nil {
		return s.in.Arrow(c.position)
	}
	return nil, 0
}

func (s *projectStage) Assemble(column int, path []int, sel batch.Selection) (arrow.ArrayData, error) {
	if c := &s.columns[column]; c.node == nil {
		return s.in.Assemble(c.position, path, sel)
	}
	return nil, nil
}
