package shard

import (
	"math"
	"math/rand/v2"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

// Schema is that of a log of requests.
var Schema = arrow.NewSchema([]arrow.Field{
	{Name: "at", Type: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}},
	{Name: "user", Type: arrow.PrimitiveTypes.Int64},
	{Name: "route", Type: arrow.BinaryTypes.String},
	{Name: "ms", Type: arrow.PrimitiveTypes.Float64},
}, nil)

// Users is how many users there are, from 0 on.
const Users = 1_000_000

// Requests makes up a shard's log, in the order of time, the same for the same number.
func Requests(number, rows int) scan.Source {
	b := array.NewRecordBuilder(memory.DefaultAllocator, Schema)
	defer b.Release()
	b.Reserve(rows)
	random, at := rand.New(rand.NewPCG(1, uint64(number))), arrow.Timestamp(1_750_000_000_000_000)
	routes := []string{"/cart", "/home", "/item", "/search"}
	for range rows {
		at += 1 + arrow.Timestamp(random.IntN(10_000))
		route := random.IntN(len(routes))
		b.Field(0).(*array.TimestampBuilder).Append(at)
		b.Field(1).(*array.Int64Builder).Append(random.Int64N(Users))
		b.Field(2).(*array.StringBuilder).Append(routes[route])
		b.Field(3).(*array.Float64Builder).Append(math.Round(float64(100*(route+1))*random.ExpFloat64()) / 10)
	}
	return scan.Batches(Schema, []arrow.RecordBatch{b.NewRecordBatch()}, scan.Named("requests"), scan.SortedBy(expr.Asc("at")))
}
