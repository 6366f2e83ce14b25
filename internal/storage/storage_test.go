package storage_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"go.uber.org/goleak"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func object(data []byte, requests *atomic.Int64) *storage.File {
	return storage.Object("object", int64(len(data)), func(_ context.Context, dst []byte, offset int64) error {
		requests.Add(1)
		copy(dst, data[offset:])
		return nil
	})
}

func mustRead(t *testing.T, r *storage.Reader, data []byte, offset, length int64) {
	t.Helper()
	got := make([]byte, length)
	if err := r.ReadAt(got, offset, nil); err != nil || !bytes.Equal(got, data[offset:offset+length]) {
		t.Errorf("%d bytes at %d are wrong: %v", length, offset, err)
	}
}

func TestNearbyRangesShareARequest(t *testing.T) {
	var requests, fetched atomic.Int64
	data := noise(4 << 20)
	r := object(data, &requests).NewReader(t.Context(), nil, &fetched)
	defer r.Close()
	ranges := []storage.Range{{Offset: 3 << 20, Length: 100}, {Offset: 5000, Length: 1000}, {Offset: 0, Length: 1000}, {Offset: 500, Length: 1000}}
	defer r.ReadAhead(append(ranges, storage.Range{Offset: -1, Length: 5}, storage.Range{Offset: 1 << 40, Length: 5}))()
	for _, want := range ranges {
		mustRead(t, r, data, want.Offset, want.Length)
	}
	if requests.Load() != 2 || fetched.Load() != 6100 {
		t.Errorf("%d requests for %d bytes", requests.Load(), fetched.Load())
	}
}

func TestABlockStaysWhileAnyCallWantsIt(t *testing.T) {
	var requests atomic.Int64
	data := noise(10_000)
	r := object(data, &requests).NewReader(t.Context(), nil, nil)
	defer r.Close()
	release := r.ReadAhead([]storage.Range{{Offset: 0, Length: 100}, {Offset: 9000, Length: 100}})
	defer r.ReadAhead([]storage.Range{{Offset: 100, Length: 2000}})()
	release()
	mustRead(t, r, data, 100, 1000)
	if mustRead(t, r, data, 1100, 1000); requests.Load() != 1 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestALongRangeIsFetchedOnceWithinTheBudget(t *testing.T) {
	var requests, fetched atomic.Int64
	data, budget := noise(16<<20), batch.NewBudget(nil, 8<<20)
	r := object(data, &requests).NewReader(t.Context(), batch.NewArena(budget, "test"), &fetched)
	r.ReadAhead([]storage.Range{{Offset: 0, Length: 7 << 20}, {Offset: 9 << 20, Length: 7 << 20}})
	for at := int64(0); at+10000 <= 7<<20; at += 10000 { // as two columns are read
		mustRead(t, r, data, at, 10000)
		mustRead(t, r, data, 9<<20+at, 10000)
	}
	r.Close()
	if budget.Peak() > 2<<20 || budget.Used() != 0 || requests.Load() > 300 || fetched.Load() > 16<<20 {
		t.Errorf("peak %d, %d left, %d requests for %d bytes", budget.Peak(), budget.Used(), requests.Load(), fetched.Load())
	}
}

func TestRandomReads(t *testing.T) {
	data := noise(1 << 20)
	for seed := range uint64(30) {
		budget := batch.NewBudget(nil, 1<<(10+seed%16))
		r := object(data, new(atomic.Int64)).NewReader(t.Context(), batch.NewArena(budget, "test"), nil)
		var workers sync.WaitGroup
		for worker := range uint64(4) {
			workers.Go(func() {
				random := rand.New(rand.NewPCG(seed, worker))
				for range 20 {
					at := random.Int64N(800_000)
					release := r.ReadAhead([]storage.Range{{Offset: at, Length: random.Int64N(200_000)}, {Offset: random.Int64N(1 << 20), Length: 50_000}})
					for range random.IntN(8) {
						mustRead(t, r, data, at+random.Int64N(150_000), random.Int64N(50_000))
					}
					release()
				}
			})
		}
		workers.Wait()
		if r.Close(); budget.Used() != 0 {
			t.Fatalf("seed %d: %d bytes are left", seed, budget.Used())
		}
	}
}

func TestFailures(t *testing.T) {
	refused := errors.New("refused")
	for name, read := range map[string]storage.ReadFunc{
		"error": func(context.Context, []byte, int64) error { return refused },
		"panic": func(context.Context, []byte, int64) error { panic(refused) },
	} {
		r := storage.Object(name, 100, read).NewReader(t.Context(), nil, nil)
		r.ReadAhead([]storage.Range{{Offset: 0, Length: 10}})
		for offset, want := range map[int64]error{0: refused, 50: refused, 95: batch.ErrCorrupt, -1: batch.ErrCorrupt} {
			if err := r.ReadAt(make([]byte, 10), offset, nil); !errors.Is(err, want) {
				t.Errorf("%s at %d: %v", name, offset, err)
			}
		}
		r.Close()
	}

	r := storage.Object("stuck", 100, func(ctx context.Context, _ []byte, _ int64) error {
		<-ctx.Done()
		return ctx.Err()
	}).NewReader(t.Context(), nil, nil)
	defer r.Close()
	r.ReadAhead([]storage.Range{{Offset: 0, Length: 10}})
	for _, offset := range []int64{0, 50} {
		if err := r.ReadAt(make([]byte, 10), offset, func(<-chan struct{}) error { return refused }); !errors.Is(err, refused) {
			t.Errorf("a wait that fails gives %v", err)
		}
	}
}

func TestAChangedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for name, change := range map[string]func() error{
		"cut":      func() error { return os.Truncate(path, 5) },
		"replaced": func() error { return errors.Join(os.WriteFile(path+"2", noise(10), 0o600), os.Rename(path+"2", path)) },
	} {
		if err := os.WriteFile(path, noise(10), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := storage.Stat(nil, path)
		if err = errors.Join(err, change()); err != nil {
			t.Fatal(err)
		}
		r := file.NewReader(t.Context(), nil, nil)
		if err := r.ReadAt(make([]byte, 2), 0, nil); !errors.Is(err, storage.ErrChanged) {
			t.Errorf("%s: %v", name, err)
		}
		r.Close()
	}
}

// seekOnly hides the ReadAt of a file system's files.
type seekOnly struct{ fs.FS }

func (s seekOnly) Open(name string) (fs.File, error) {
	file, err := s.FS.Open(name)
	if err != nil {
		return nil, err
	}
	return struct {
		fs.File
		io.Seeker
	}{file, file.(io.Seeker)}, nil
}

func TestFileSystems(t *testing.T) {
	data := noise(1000)
	memory := fstest.MapFS{"a/b": {Data: data}}
	for _, fsys := range []fs.FS{memory, seekOnly{memory}} {
		file, err := storage.Stat(fsys, "a/b")
		if err != nil {
			t.Fatal(err)
		}
		r := file.NewReader(t.Context(), nil, nil)
		mustRead(t, r, data, 900, 100)
		mustRead(t, r, data, 3, 7)
		r.Close()
	}
}
