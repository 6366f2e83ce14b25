// Package spillfile keeps Arrow batches on disk while they do not fit in memory.
//
// A [Space] is one temporary file, and any number of streams share it. A [Stream] is a numbered
// list of batches, each in one extent of the file, so a batch costs one write and one read.
//
//	stream a:   0         1                 2
//	stream b:   │    0    │                 │     1
//	            ▼    ▼    ▼                 ▼     ▼
//	file:     [ a0 | b0 | a1 |   dropped   | a2 | b1 ]
//
// # Format
//
// An extent holds Arrow IPC messages: every dictionary of the batch, whole, and then the batch.
// It depends on no other extent, so batches can be read and dropped in any order. A slice is
// written without the rest of its array, string views included. A batch's own metadata is not kept.
// [Stream.WriteTo] puts the schema before the extents and the end marker after them, which makes a
// standard IPC stream. Compression is Arrow's body compression with Zstandard, chosen for each batch.
//
// # Integrity
//
// Each extent's length and CRC-32C stay in memory, and are checked before a byte of it is decoded.
// A file that is cut or altered gives [batch.ErrCorrupt].
//
// # Disk
//
// Only its owner can read the file, and it does not outlive the process, however that ends. On Linux
// it never has a name, where the file system allows; on other Unix systems it is unlinked while
// still empty; Windows deletes it when its handle closes.
//
// A [Quota] counts the extents in use, and a write that exceeds it gives [batch.ErrSpillLimit].
// Dropped extents are filled again before the file grows, and a long free tail is cut off.
// A failed write changes nothing: the Space and its streams remain usable.
//
// # Memory
//
// A read takes its buffers from the caller's allocator. A write borrows a pooled buffer of about
// the batch's size, and under 1 MiB more if it compresses. A stream keeps 24 bytes for each batch
// from the first that is not dropped.
package spillfile
