package volley_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/volley-arrow/volley"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// withLimit lowers one of the process's limits while f runs.
func withLimit(t *testing.T, resource int, limit uint64, f func()) {
	var old syscall.Rlimit
	if err := syscall.Getrlimit(resource, &old); err != nil {
		t.Fatal(err)
	}
	set := func(to syscall.Rlimit) {
		if err := syscall.Setrlimit(resource, &to); err != nil {
			t.Fatal(err)
		}
	}
	set(syscall.Rlimit{Cur: limit, Max: old.Max})
	defer set(old)
	f()
}

func TestEveryOperatorMeetsADiskThatRefuses(t *testing.T) {
	if !inChild(t, t.TempDir) {
		return
	}
	var open atomic.Int64
	for name, p := range everyOperator(&open) {
		want, profile := profiled(t, p, volley.BatchRows(32), volley.SpillAfter(2<<10))
		if profile.SpilledBytes == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			run := func(config volley.Config) ([]string, error) {
				return tt.Read(t, newEngine(t, config).Run(t.Context(), p, volley.BatchRows(32), volley.SpillAfter(2<<10)))
			}
			var err error
			withLimit(t, syscall.RLIMIT_FSIZE, 100, func() { _, err = run(volley.Config{SpillDir: folder}) }) // a write is cut short, as on a full disk
			checkError(t, err, syscall.EFBIG, folder)
			withLimit(t, syscall.RLIMIT_NOFILE, 0, func() { _, err = run(volley.Config{SpillDir: folder}) })
			checkError(t, err, syscall.EMFILE, folder)
			_, err = run(volley.Config{SpillDir: filepath.Join(folder, "missing")})
			checkError(t, err, os.ErrNotExist, "missing")
			_, err = run(volley.Config{SpillLimit: 100})
			checkError(t, err, volley.ErrSpillLimit)

			var lines []string
			withLimit(t, syscall.RLIMIT_NOFILE, uint64(openFiles()+2), func() { lines, err = run(volley.Config{SpillDir: folder}) })
			if left, _ := os.ReadDir(folder); err != nil || len(lines) != len(want) || len(left) > 0 || open.Load() != 0 {
				t.Errorf("with few files, got %d of %d rows and the error %v, leaving %v and %d cursors", len(lines), len(want), err, left, open.Load())
			}
		})
	}
}

// child returns a command that runs the current test again, with a spill folder.
func child(t *testing.T, folder string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childFolder+"="+folder)
	return cmd
}

const childFolder = "VOLLEY_TEST_SPILL_FOLDER"

// inChild reports whether the test is in a process of its own, whose limits it may change. If not, it runs it in one.
func inChild(t *testing.T, folder func() string) bool {
	if os.Getenv(childFolder) != "" {
		return true
	}
	if output, err := child(t, folder()).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

func TestReadOnlySpillFolder(t *testing.T) {
	readOnly := func() string {
		folder := t.TempDir()
		if err := os.Chmod(folder, 0o500); err != nil {
			t.Fatal(err)
		}
		return folder
	}
	if !inChild(t, readOnly) {
		return
	}
	folder := os.Getenv(childFolder)
	const nobody = 65534
	if os.Getuid() == 0 && syscall.Setuid(nobody) != nil {
		t.Skip("root may write anywhere")
	}
	_, err := tt.Read(t, newEngine(t, volley.Config{SpillDir: folder}).Run(t.Context(), shuffled(1000).Sort(asc("v")), volley.SpillAfter(1)))
	checkError(t, err, os.ErrPermission, folder)
}

func TestKilledProcessLeavesNoFile(t *testing.T) {
	if folder := os.Getenv(childFolder); folder != "" {
		engine := newEngine(t, volley.Config{SpillDir: folder})
		for _, err := range engine.Run(t.Context(), shuffled(100_000).Sort(asc("v")), volley.SpillAfter(64<<10)) {
			fmt.Println("spilled:", engine.Stats().SpillInUse > 0, err)
			_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed
			return
		}
	}
	folder := t.TempDir()
	cmd := child(t, folder)
	_, _ = cmd.StdinPipe() // these fail only once the command has started
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil || !strings.Contains(line, "true") || cmd.Process.Kill() != nil || cmd.Wait() == nil {
		t.Fatalf("the process said %q, with the error %v", line, err)
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("the folder has %v, with the error %v", left, err)
	}
}
