//go:build duckdb_arrow

package main

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/volley-arrow/volley"
)

// check compares every row of Volley's answer with DuckDB's, and with the published one if there is one.
func (b *bench) check(ctx context.Context, w *workload) error {
	if w.sqlFrom != "" {
		text, err := b.rows(ctx, w.sqlFrom)
		if err != nil {
			return err
		}
		w.sql = text[0][0].(string)
	}
	plan := w.plan(b)
	if b.err != nil || *unchecked {
		return b.err
	}
	stmt, err := b.engine.Prepare(plan)
	if err != nil {
		return err
	}
	reader := stmt.Reader(ctx, append(slices.Clip(w.opts), volley.MemoryLimit(w.limit), volley.ProgressBar(os.Stderr, w.name))...)
	defer reader.Release()
	if err := b.ingest(ctx, "ours", reader); err != nil {
		return err
	}
	if _, err := b.conn.ExecContext(ctx, "CREATE OR REPLACE TABLE theirs AS "+w.sql, w.args...); err != nil {
		return err
	}
	if w.sortedBy != "" {
		const query = "SELECT count(*) FROM (SELECT (%[1]s) keys FROM ours) o POSITIONAL JOIN (SELECT (%[1]s) keys FROM ours ORDER BY %[2]s) s WHERE o.keys IS DISTINCT FROM s.keys"
		misplaced, err := b.rows(ctx, fmt.Sprintf(query, strings.ReplaceAll(w.sortedBy, " DESC", ""), w.sortedBy))
		if err != nil {
			return err
		}
		if count := misplaced[0][0]; count != int64(0) {
			return fmt.Errorf("%v rows are not in the order of %s", count, w.sortedBy)
		}
	}
	for _, table := range []string{"ours", "theirs"} {
		if w.compared != "" {
			if _, err := b.conn.ExecContext(ctx, fmt.Sprintf("CREATE OR REPLACE TABLE %s AS SELECT %s FROM %[1]s", table, w.compared)); err != nil {
				return err
			}
		}
	}
	if err := b.compareTables(ctx); err != nil {
		return err
	}
	if w.published != "" {
		if err := b.comparePublished(ctx, w.published); err != nil {
			return err
		}
	}
	_, err = b.conn.ExecContext(ctx, "DROP TABLE ours; DROP TABLE theirs")
	return err
}

// tolerance is how far apart, relatively, two floats may be: sums depend on their order.
const tolerance = 1e-9

// compareTables pairs the rows of ours and theirs in sorted order, inside DuckDB.
func (b *bench) compareTables(ctx context.Context) error {
	columns, err := b.rows(ctx, "SELECT column_type FROM (DESCRIBE theirs)")
	if err != nil {
		return err
	}
	var names, differs []string
	for i, column := range columns {
		names = append(names, fmt.Sprint("c", i))
		test := fmt.Sprintf("o.c%d IS DISTINCT FROM t.c%[1]d", i)
		if column[0] == "DOUBLE" {
			test += fmt.Sprintf(" AND coalesce(NOT abs(o.c%d - t.c%[1]d) <= %g * abs(t.c%[1]d), true)", i, tolerance)
		}
		differs = append(differs, test)
	}
	list := strings.Join(names, ", ")
	// Tables whose rows have the same hashes need no sorting.
	const sameHashes = "SELECT (SELECT (count(*), sum(hash(%[1]s))) FROM ours s(%[1]s)) = (SELECT (count(*), sum(hash(%[1]s))) FROM theirs s(%[1]s))"
	if same, err := b.rows(ctx, fmt.Sprintf(sameHashes, list)); err != nil || same[0][0] == true {
		return err
	}
	sorted := func(table string) string {
		return fmt.Sprintf("(SELECT *, true AS present FROM %s s(%s) ORDER BY ALL)", table, list)
	}
	wrong, err := b.rows(ctx, fmt.Sprintf("SELECT * FROM %s o POSITIONAL JOIN %s t WHERE o.present IS NULL OR t.present IS NULL OR %s LIMIT 1",
		sorted("ours"), sorted("theirs"), strings.Join(differs, " OR ")))
	if err == nil && len(wrong) > 0 {
		err = fmt.Errorf("the answers differ: Volley has %v where DuckDB has %v", wrong[0][:len(names)], wrong[0][len(names)+1:])
	}
	return err
}

func (b *bench) comparePublished(ctx context.Context, query string) error {
	answer, err := b.rows(ctx, query)
	if err != nil {
		return err
	}
	ours, err := b.rows(ctx, "SELECT * FROM ours")
	if err != nil {
		return err
	}
	lines := strings.Split(strings.TrimSuffix(answer[0][0].(string), "\n"), "\n")[1:]
	if len(lines) != len(ours) {
		return fmt.Errorf("the published answer has %d rows, and Volley's has %d", len(lines), len(ours))
	}
	for _, line := range lines {
		i := slices.IndexFunc(ours, func(row []any) bool { return slices.EqualFunc(row, strings.Split(line, "|"), matches) })
		if i < 0 {
			return fmt.Errorf("the published row %q is not in Volley's answer", line)
		}
		ours = slices.Delete(ours, i, i+1)
	}
	return nil
}

func matches(value any, published string) bool {
	switch v := value.(type) {
	case nil:
		return published == "NULL" || published == ""
	case float64:
		f, err := strconv.ParseFloat(published, 64)
		return err == nil && math.Abs(v-f) <= tolerance*math.Abs(f)
	case duckdb.Decimal:
		want, ok := new(big.Rat).SetString(published)
		got, _ := new(big.Rat).SetString(v.String())
		return ok && got.Cmp(want) == 0
	case time.Time:
		return v.Format(time.DateOnly) == published
	}
	return fmt.Sprint(value) == published
}
