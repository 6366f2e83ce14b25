package parquetio_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// An httpObject is a [parquetio.RangeReader] of one version of what a URL holds.
type httpObject struct {
	client    *http.Client
	url, etag string
}

func (o httpObject) ReadRange(ctx context.Context, dst []byte, offset int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, o.url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(dst))-1))
	request.Header.Set("If-Match", o.etag)
	response, err := o.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusPartialContent {
		return errors.New(response.Status)
	}
	_, err = io.ReadFull(response.Body, dst)
	return err
}

// A store serves one content under every name, on the loopback interface and after a delay.
type store struct {
	*httptest.Server
	content []byte

	mu                      sync.Mutex
	etag                    string
	requests, running, most int
	stalled                 chan struct{} // if not nil, requests send on it, and are never answered
}

func newStore(t *testing.T, content []byte) *store {
	s := &store{content: content, etag: `"1"`}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *store) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var stalled chan struct{}
	s.with(func() {
		s.requests, s.running, s.most, stalled = s.requests+1, s.running+1, max(s.most, s.running+1), s.stalled
		w.Header().Set("ETag", s.etag)
	})
	defer s.with(func() { s.running-- })
	if stalled != nil {
		select {
		case stalled <- struct{}{}:
		default:
		}
		<-r.Context().Done()
		return
	}
	time.Sleep(20 * time.Millisecond)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(s.content))
}

// counts returns the requests since the last call, and the most of them that overlapped.
func (s *store) counts() (requests, most int) {
	s.with(func() { requests, most, s.requests, s.most = s.requests, s.most, 0, 0 })
	return requests, most
}

func (s *store) open(t *testing.T, objects int) volley.Plan {
	files := make([]parquetio.File, objects)
	for i := range files {
		name := fmt.Sprintf("bucket/k=%d/part", i)
		files[i] = parquetio.File{Name: name, Size: int64(len(s.content)), Reader: httpObject{s.Client(), s.URL + "/" + name, `"1"`}}
	}
	return volley.From(must(parquetio.OpenFiles(t.Context(), files)))
}

// noisy has a column n that counts, and three that do not compress.
func noisy(rows int) volley.Plan {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(int) int { return random.Int() }
	return table(tt.Ints("n", rows, func(row int) int { return row }), tt.Ints("a", rows, noise), tt.Ints("b", rows, noise), tt.Ints("c", rows, noise))
}

func TestALargeObject(t *testing.T) {
	const groups = 8
	rows := noisy(groups << 16)
	s := newStore(t, encode(t, rows, pagesOf(1024, parquet.WithMaxRowGroupLength(1<<16), parquet.WithDictionaryDefault(false))...))
	p := s.open(t, 1)
	if requests, _ := s.counts(); requests != 1 {
		t.Errorf("the footer took %d requests", requests)
	}
	summed := func(p volley.Plan) volley.Plan {
		return p.Agg(expr.Sum("n"), expr.Min("a"), expr.Min("b"), expr.Min("c"))
	}
	whole, _ := run(t, summed(rows))
	profile := want(t, summed(p), whole, volley.Workers(1))
	if requests, most := s.counts(); requests > 2*groups || most < 2 || profile.BytesRead > int64(len(s.content))*11/10 {
		t.Errorf("2,048 pages took %d requests, %d at once, for %d of %d bytes", requests, most, profile.BytesRead, len(s.content))
	}
	profile = want(t, summed(p), whole, volley.MemoryLimit(16<<20))
	if requests, _ := s.counts(); requests > 200 || profile.BytesRead > int64(len(s.content))*3/2 {
		t.Errorf("in little memory, %d requests read %d of %d bytes", requests, profile.BytesRead, len(s.content))
	}
	one, _ := run(t, rows.Filter(col("n").Eq(200_000)))
	profile = want(t, p.Drop("k").Filter(col("n").Eq(200_000)), one)
	if requests, _ := s.counts(); requests > 7 || profile.BytesRead > int64(len(s.content))/20 {
		t.Errorf("one row took %d requests for %d bytes", requests, profile.BytesRead)
	}
}

func TestManySmallObjects(t *testing.T) {
	const objects = 40
	s := newStore(t, encode(t, numbers(0, 100)))
	p := s.open(t, objects)
	if requests, most := s.counts(); requests != objects || most < 4 {
		t.Errorf("the footers took %d requests, %d at once", requests, most)
	}
	want(t, p.Agg(expr.Sum("n")), "198000", volley.Workers(1))
	if requests, most := s.counts(); requests > objects || most < 3 {
		t.Errorf("the scan took %d requests, %d at once", requests, most)
	}
	want(t, p.Filter(col("k").Eq(7)).Agg(expr.Sum("n")), "4950")
	if requests, _ := s.counts(); requests != 1 {
		t.Errorf("one partition took %d requests", requests)
	}
	s.with(func() { s.etag = `"2"` })
	_, err := tt.Read(t, newEngine(t, 1).Run(t.Context(), p))
	wantError(t, err, nil, "bucket/k=0/part", "412")
}

func TestAWaitingWorkerHoldsNoCPU(t *testing.T) {
	s, stalled := newStore(t, encode(t, numbers(0, 100))), make(chan struct{}, 1)
	p, engine := s.open(t, 3), newEngine(t, 1)
	s.with(func() { s.stalled = stalled })
	ctx, cancel := context.WithCancel(t.Context())
	var waiting sync.WaitGroup
	waiting.Go(func() {
		_, err := tt.Read(t, engine.Run(ctx, p))
		wantError(t, err, context.Canceled)
	})
	<-stalled
	for range 100 { // by now the first query waits, and a slot that it kept would hang these
		if _, err := tt.Read(t, engine.Run(t.Context(), numbers(0, 1000))); err != nil {
			t.Error(err)
		}
	}
	cancel()
	waiting.Wait()
}
