package kernels_test

import (
	"fmt"

	"github.com/volley-arrow/volley/kernels"
)

// This filters one column by another, and sums what is left.
func Example() {
	years, cents := []int32{2024, 2025, 2026, 2025, 2023}, []int64{100, 250, 75, 30, 999}

	mask := make(kernels.Mask, kernels.MaskWords(len(years)))
	kernels.InRange(mask, years, 2025, 2026, nil)

	rows := kernels.Select(make([]int32, len(years)), mask, len(years))
	kept := make([]int64, len(rows))
	kernels.Gather(kept, cents, rows)
	fmt.Println(rows, kept, kernels.Sum(cents, mask).Lo)
	// Output: [1 2 3] [250 75 30] 355
}
