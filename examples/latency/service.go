package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/expr"
)

// A Minute is one row of an answer.
type Minute struct {
	Service  string    `json:"service"`
	Minute   time.Time `json:"minute"`
	Requests int       `json:"requests"`
	P99      *float64  `json:"p99"` // NULL if no request of the minute was timed
}

// longestSpan bounds an answer, which is collected outside the engine's budget.
const longestSpan = 48 * time.Hour

// newService lists the folder and plans the query, once.
func newService(ctx context.Context, eng *volley.Engine, folder string) (http.Handler, error) {
	requests, err := parquetio.Open(ctx, folder)
	if err != nil {
		return nil, err
	}
	timestamp, date := arrow.FixedWidthTypes.Timestamp_us, arrow.FixedWidthTypes.Date32
	from, to, only := expr.Param("from", timestamp), expr.Param("to", timestamp), expr.Param("service", arrow.BinaryTypes.String)
	at, service := expr.Col("at"), expr.Col("service")

	stmt, err := eng.Prepare(volley.From(requests).
		Filter(
			expr.Col("day").Between(from.Cast(date), to.Cast(date)), // skips folders
			only.Eq("").Or(service.Eq(only)),                        // and so does this
			at.Ge(from), at.Lt(to),                                  // skips row groups and pages
		).
		GroupBy(service, at.DateTrunc("minute").As("minute")).
		Agg(expr.CountAll().As("requests"), expr.Quantile("ms", 0.99).As("p99")).
		Sort(expr.Asc("service"), expr.Asc("minute")))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /p99", func(w http.ResponseWriter, r *http.Request) { answer(w, r, stmt) })
	mux.HandleFunc("GET /stats", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, eng.Stats()) })
	return mux, nil
}

func answer(w http.ResponseWriter, r *http.Request, stmt *volley.Stmt) {
	from, fromErr := time.Parse(time.RFC3339, r.FormValue("from"))
	to, toErr := time.Parse(time.RFC3339, r.FormValue("to"))
	if fromErr != nil || toErr != nil || to.Before(from) || to.Sub(from) > longestSpan {
		http.Error(w, "from and to must be times such as 2026-03-01T12:00:00Z, in that order and at most 48 hours apart", http.StatusBadRequest)
		return
	}
	var profile volley.Profile
	minutes, err := volley.Collect[Minute](stmt.Run(r.Context(), // a client that leaves stops its query
		volley.Bind("from", from), volley.Bind("to", to), volley.Bind("service", r.FormValue("service")), volley.ProfileTo(&profile)))
	switch {
	case errors.Is(err, volley.ErrQueueFull):
		http.Error(w, "busy", http.StatusServiceUnavailable)
	case errors.Is(err, volley.ErrInvalidPlan): // a value does not fit its parameter
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		log.Print(err)
		http.Error(w, "the query failed", http.StatusInternalServerError)
	default:
		w.Header().Set("Rows-Scanned", strconv.FormatInt(profile.RowsScanned, 10))
		writeJSON(w, minutes)
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	text, err := json.Marshal(value)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(text, '\n')) // it fails if the client has left
}
