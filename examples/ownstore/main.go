// Command ownstore queries a file format of its own, with a function and an aggregate of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// windChill is how cold the air feels.
var windChill = expr.Func2("wind_chill", func(celsius, kmh float64) float64 {
	if celsius > 10 || kmh < 5 {
		return celsius
	}
	wind := math.Pow(kmh, 0.16)
	return 13.12 + 0.6215*celsius - 11.37*wind + 0.3965*celsius*wind
})

// prevailing is the direction that the wind mostly comes from. The mean of 350° and 10° is north, which Avg would miss.
var prevailing = expr.Agg2("prevailing", (*wind).add, (*wind).merge, wind.direction)

type wind struct{ north, east float64 }

func (w *wind) add(degrees, kmh float64) {
	east, north := math.Sincos(degrees * math.Pi / 180)
	w.merge(wind{north * kmh, east * kmh})
}

func (w *wind) merge(other wind) { w.north, w.east = w.north+other.north, w.east+other.east }

func (w wind) direction() (string, error) {
	eighth := int(math.Round(math.Atan2(w.east, w.north)/(math.Pi/4))) & 7
	return [...]string{"N", "NE", "E", "SE", "S", "SW", "W", "NW"}[eighth], nil
}

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// weather makes up the readings of four stations, every ten minutes.
func weather(days int) (readings []reading) {
	for step := range int64(days * 144) {
		for station := range int64(4) {
			noise := (step*7 + station*13) % 11
			readings = append(readings, reading{
				newYear.Unix() + 600*step, station,
				step/720 - 3*station - noise, 10*station + noise, (330 + 90*station + 6*noise) % 360,
			})
		}
	}
	return readings
}

func run(ctx context.Context, out io.Writer) (err error) {
	folder, err := os.MkdirTemp("", "ownstore")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	s, err := create(filepath.Join(folder, "weather"), slices.Collect(slices.Chunk(weather(90), 1000)))
	if err != nil {
		return err
	}

	engine := volley.New(volley.Config{})
	defer func() { err = errors.Join(err, engine.Close()) }()
	week := volley.From(s.source()).
		Filter(expr.Col("at").Between(newYear.AddDate(0, 1, 0), newYear.AddDate(0, 1, 7))).
		GroupBy("station").
		Agg(
			expr.Min(windChill(expr.Col("celsius"), expr.Col("wind_kmh")).Round(1)).As("felt"),
			prevailing("wind_from", "wind_kmh").As("wind"),
		).
		Sort(expr.Asc("station"))

	var profile volley.Profile
	if err := volley.Print(out, engine.Run(ctx, week, volley.ProfileTo(&profile))); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "read %d of %d rows\n", profile.RowsScanned, len(weather(90)))
	return err
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}
