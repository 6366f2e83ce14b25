package spillfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/volley-arrow/volley/batch"
)

// random returns a batch of two columns: random numbers of so many bits, and short strings.
func random(rows, bits int) arrow.RecordBatch {
	numbers, words := array.NewInt64Builder(memory.DefaultAllocator), array.NewStringBuilder(memory.DefaultAllocator)
	for range rows {
		numbers.Append(int64(rand.Uint64() >> (64 - bits)))
		words.Append("word"[:1+rand.N(4)])
	}
	return batchOf(numbers.NewArray(), words.NewArray())
}

func filled(t *testing.T, config Config, rec arrow.RecordBatch, n int) *Stream {
	stream := open(t, config).NewStream(rec.Schema())
	for range n {
		check(t, stream.Append(rec))
	}
	return stream
}

func expectError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func stat(t *testing.T, space *Space) os.FileInfo {
	info, err := space.file.Stat()
	check(t, err)
	return info
}

func TestLargeBatches(t *testing.T) { roundTrip(t, random(100_000, 64), random(100_000, 8)) }

func TestDamage(t *testing.T) {
	for _, mode := range []Compression{Always, Never} {
		stream, mem := filled(t, Config{Compression: mode}, random(40, 4), 2), checked(t)
		expectCorrupt := func() {
			t.Helper()
			_, err := stream.Read(1, mem)
			expectError(t, err, batch.ErrCorrupt)
			_, err = stream.WriteTo(io.Discard)
			expectError(t, err, batch.ErrCorrupt)
		}
		file, second := stream.space.file, stream.block(1)
		good := make([]byte, second.size)
		check(t, stream.space.read(good, second))
		for bit := range 8 * second.size {
			_, err := file.WriteAt([]byte{good[bit/8] ^ 1<<(bit%8)}, second.offset+bit/8)
			check(t, err)
			expectCorrupt()
			_, err = file.WriteAt(good, second.offset)
			check(t, err)
		}
		for _, length := range []int64{second.end() - 1, second.offset} {
			check(t, file.Truncate(length))
			expectCorrupt()
		}
	}
}

func TestQuota(t *testing.T) {
	rec, quota := random(1000, 4), NewQuota(40_000)
	config := Config{Compression: Never, Quota: quota}
	a, b := filled(t, config, rec, 1), filled(t, config, rec, 1)
	if quota.Used() != a.space.Written()+b.space.Written() {
		t.Errorf("the quota counts %d bytes of two times %d", quota.Used(), a.space.Written())
	}
	expectError(t, b.Append(rec), batch.ErrSpillLimit)
	a.Drop(0)
	a.Drop(0)
	check(t, b.Append(rec))
	expectError(t, a.Append(rec), batch.ErrSpillLimit)
	b.Close()
	if quota.Used() != 0 || b.Len() != 2 {
		t.Errorf("after Close, %d bytes are used and the length is %d", quota.Used(), b.Len())
	}

	// Auto fits many more, and even a batch that is larger than the quota.
	filled(t, Config{Quota: NewQuota(60_000)}, rec, 5)
	filled(t, Config{Quota: NewQuota(10_000)}, rec, 1)
}

func TestMisuse(t *testing.T) {
	rec := random(10, 4)
	stream := filled(t, Config{}, rec, 3)
	stream.Drop(1)
	for _, i := range []int{-1, 1, 3} {
		stream.Drop(i)
		if _, err := stream.Read(i, checked(t)); err == nil {
			t.Errorf("batch %d is read", i)
		}
	}
	if stream.Append(batchOf(rec.Column(1), rec.Column(0))) == nil {
		t.Error("a batch of other types is accepted")
	}
	closed := stream.space.NewStream(rec.Schema())
	closed.Close()
	expectError(t, closed.Append(rec), os.ErrClosed)
	check(t, stream.space.Close())
	expectError(t, stream.Append(rec), os.ErrClosed)
	_, err := stream.Read(0, checked(t))
	expectError(t, err, os.ErrClosed)
	stream.Close()
}

func TestFailedWrites(t *testing.T) {
	missing := open(t, Config{Dir: filepath.Join(t.TempDir(), "missing")})
	unwritable := open(t, Config{})
	path := filepath.Join(unwritable.dir, "file")
	check(t, os.WriteFile(path, nil, 0o600))
	var err error
	unwritable.file, err = os.Open(path) // fails each write, as a full disk does
	check(t, err)
	spaces := []*Space{missing, unwritable}
	if os.Geteuid() > 0 {
		dir := filepath.Join(t.TempDir(), "read-only")
		check(t, os.Mkdir(dir, 0o500))
		spaces = append(spaces, open(t, Config{Dir: dir}))
	}
	rec := random(10, 4)
	for _, space := range spaces {
		stream := space.NewStream(rec.Schema())
		if err := stream.Append(rec); err == nil || !strings.Contains(err.Error(), "in "+space.dir) {
			t.Errorf("the error is %v", err)
		}
		if stream.Len() != 0 || space.quota.Used() != 0 || space.Written() != 0 {
			t.Errorf("a failed write in %s is counted", space.dir)
		}
	}
}

// stingy is an allocator that refuses after so many allocations.
type stingy struct {
	memory.Allocator
	left int
}

func (s *stingy) Allocate(size int) []byte {
	if s.left--; s.left < 0 {
		panic(io.ErrShortBuffer)
	}
	return s.Allocator.Allocate(size)
}

func TestRefusedMemory(t *testing.T) {
	for mode, needed := range map[Compression]int{Never: 1, Always: 2} {
		budget := batch.NewBudget(nil, 1<<20)
		stream, mem := filled(t, Config{Compression: mode, Budget: budget}, random(1000, 4), 1), checked(t)
		for allowed := range needed {
			_, err := stream.Read(0, &stingy{mem, allowed})
			expectError(t, err, io.ErrShortBuffer)
		}
		got, err := stream.Read(0, &stingy{mem, needed})
		check(t, err)
		held := budget.Used()
		if got.Release(); held == 0 || budget.Used() != 0 {
			t.Errorf("the budget counts %d bytes, and %d after the release", held, budget.Used())
		}
	}
}

func TestQueuesReuseExtents(t *testing.T) {
	const queues, depth = 4, 10
	rec, space, mem := random(1000, 64), open(t, Config{Compression: Never}), checked(t)
	nth := func(i int) arrow.RecordBatch { return rec.NewSlice(0, int64(i*7919%1000)) }
	var group errgroup.Group
	for range queues {
		stream, ready := space.NewStream(rec.Schema()), make(chan int, depth-2)
		group.Go(func() (err error) {
			defer close(ready)
			for i := 0; i < 1000 && err == nil; i++ {
				err = stream.Append(nth(i))
				ready <- i
			}
			return err
		})
		group.Go(func() error {
			for i := range ready {
				if got, err := stream.Read(i, mem); err != nil || !array.RecordEqual(got, nth(i)) {
					t.Errorf("batch %d differs: %v", i, err)
				} else {
					got.Release()
				}
				stream.Drop(i)
			}
			return nil
		})
	}
	check(t, group.Wait())
	if size := stat(t, space).Size(); size > 2*queues*depth*15_000 {
		t.Errorf("the file has %d bytes after %d are written", size, space.Written())
	}
	if space.free.end != 0 || len(space.free.holes) != 0 {
		t.Errorf("the free extents do not merge: %v", space.free)
	}
}

func TestFreeTailIsCut(t *testing.T) {
	stream := filled(t, Config{Compression: Never}, random(100_000, 4), 13)
	stream.Close()
	if size := stat(t, stream.space).Size(); size != 0 {
		t.Errorf("the file keeps %d bytes", size)
	}
}

func TestAuto(t *testing.T) {
	const size, batches = 1 << 20, 1280
	p := &New(Config{}).policy
	for _, phase := range []struct {
		name        string
		kept, write float64 // write is in nanoseconds for each byte; compression takes 3
		tight, want bool
	}{
		{"fast disk", 0.3, 0.5, false, false},
		{"slow disk", 0.3, 10, false, true},
		{"slow disk, random data", 1, 10, false, false},
		{"fast disk, random data", 1, 0.5, false, false},
		{"tight quota, random data", 1, 0.5, true, false},
		{"tight quota", 0.3, 0.5, true, true},
	} {
		compressed := 0
		for range batches {
			bytes := float64(size)
			if p.compress(phase.tight) {
				compressed++
				bytes *= phase.kept
				p.compressed(size, int(bytes), 3*size)
			}
			p.wrote(int(bytes), time.Duration(bytes*phase.write))
		}
		if phase.want && compressed < batches*8/10 || !phase.want && compressed > batches/50 {
			t.Errorf("%s: %d of %d batches are compressed", phase.name, compressed, batches)
		}
	}
}

func TestKilledProcessLeavesNoFile(t *testing.T) {
	const variable = "SPILLFILE_TEST_DIR"
	if dir := os.Getenv(variable); dir != "" {
		stream := filled(t, Config{Dir: dir}, random(1000, 64), 3)
		if mode := stat(t, stream.space).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Fatalf("the file's mode is %v", mode)
		}
		fmt.Println("spilled")
		_, _ = io.Copy(io.Discard, os.Stdin) // waits to be killed
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+dir)
	_, err := child.StdinPipe()
	check(t, err)
	out, err := child.StdoutPipe()
	check(t, err)
	check(t, child.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	check(t, child.Process.Kill())
	if err := child.Wait(); err == nil || line != "spilled\n" {
		t.Fatalf("the child says %q and ends with %v", line, err)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("%v is left: %v", left, err)
	}
}
