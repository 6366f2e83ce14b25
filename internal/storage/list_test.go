package storage_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/volley-arrow/volley/internal/storage"
)

func TestList(t *testing.T) {
	tree := fstest.MapFS{}
	for name := range strings.FieldsSeq(`t/part-10.pq t/part-2.PARQUET t/part-02 t/_SUCCESS t/.part-2.crc t/x.CRC t/_temporary/0/a t/.git/b
		t/k=10/a.pq t/k=9/_j=1/a.pq t/k=9/b t/k=9_$folder$ t-2/a b[1]/a[2].pq b[1]/a2.pq b1/a.pq empty/_SUCCESS`) {
		tree[name] = &fstest.MapFile{}
	}
	root := t.TempDir()
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	t.Chdir(root)
	for name, want := range map[string]string{
		"t":              "t/k=9/_j=1/a.pq<k=9/_j=1 t/k=9/b<k=9 t/k=10/a.pq<k=10 t/part-02< t/part-2.PARQUET< t/part-10.pq<",
		"t/k=9":          "t/k=9/_j=1/a.pq<_j=1 t/k=9/b<",
		"t/_SUCCESS":     "t/_SUCCESS<",
		"t/_temp*":       "t/_temporary/0/a<_temporary/0",
		"t/*.pq":         "t/part-10.pq<",
		"t/k=1?":         "t/k=10/a.pq<k=10",
		"t/**/*.pq":      "t/k=9/_j=1/a.pq<k=9/_j=1 t/k=10/a.pq<k=10 t/part-10.pq<",
		"t/k=9/**/**/*":  "t/k=9/_j=1/a.pq<_j=1 t/k=9/b<",
		"t*/a":           "t-2/a<t-2",
		"b[1]":           "b[1]/a2.pq< b[1]/a[2].pq<",
		"b[1]/a[2].pq":   "b[1]/a[2].pq<",
		"b[1]/a[1-3].pq": "b[1]/a2.pq<",
		"empty":          "", "missing": "", "missing/*": "", "t/*.csv": "", "t/[": "", "t/part-02/*": "",
	} {
		for _, fsys := range []fs.FS{nil, tree} {
			entries, err := storage.List(t.Context(), fsys, name)
			var got []string
			for _, entry := range entries {
				got = append(got, filepath.ToSlash(entry.Path)+"<"+entry.Folders)
			}
			if strings.Join(got, " ") != want || errors.Is(err, fs.ErrNotExist) != (want == "") || err != nil && !strings.Contains(err.Error(), name) {
				t.Errorf("%s in %T: got %v and %v, want %s", name, fsys, got, err, want)
			}
		}
	}
}

func TestListFollowsLinksButNotInCircles(t *testing.T) {
	root, other := t.TempDir(), t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(other, "a"), nil, 0o600), os.Symlink(other, filepath.Join(root, "out")),
		os.Symlink(root, filepath.Join(other, "back")), os.Symlink(".", filepath.Join(root, "self"))); err != nil {
		t.Skip(err)
	}
	for _, name := range []string{root, root + "/", root + "/**/a"} {
		if entries, err := storage.List(t.Context(), nil, name); err != nil || len(entries) != 1 || entries[0].Folders != "out" {
			t.Errorf("%s: got %v and %v", name, entries, err)
		}
	}
	if err := os.Symlink("gone", filepath.Join(root, "dangling")); err != nil {
		t.Fatal(err)
	}
	if _, err := storage.List(t.Context(), nil, root); err == nil || !strings.Contains(err.Error(), "dangling") {
		t.Errorf("a link to nothing gives %v", err)
	}
}
