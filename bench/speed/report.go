//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

// report is tables whose rows get one more cell for each size.
type report struct {
	sizes  []int
	tables []*table
}

type table struct {
	name  string
	rows  []string
	cells map[string][]cell
}

type cell struct {
	elapsed time.Duration
	remark  string
}

func (r *report) getTable(name string) *table {
	if index := slices.IndexFunc(r.tables, func(t *table) bool { return t.name == name }); index >= 0 {
		return r.tables[index]
	}
	r.tables = append(r.tables, &table{name: name, cells: map[string][]cell{}})
	return r.tables[len(r.tables)-1]
}

func (t *table) addCell(row string, elapsed time.Duration, remark string) {
	if t.cells[row] == nil {
		t.rows = append(t.rows, row)
	}
	t.cells[row] = append(t.cells[row], cell{elapsed, remark})
}

func (r *report) printTables(out io.Writer) {
	for _, t := range r.tables {
		fmt.Fprintf(out, "\n| %s |", t.name)
		for _, size := range r.sizes {
			fmt.Fprintf(out, " %d |", size)
		}
		fmt.Fprintf(out, "\n|---|%s\n", strings.Repeat("---|", len(r.sizes)))
		for _, row := range t.rows {
			fmt.Fprintf(out, "| %s |", row)
			for _, c := range t.cells[row] {
				fmt.Fprintf(out, " %s%s |", formatDuration(c.elapsed), c.remark)
			}
			fmt.Fprintln(out)
		}
	}
}

// encodeJSON returns the milliseconds by row and size, as JSON.
func (r *report) encodeJSON() string {
	figures := map[string]map[int]float64{}
	for _, t := range r.tables {
		for row, cells := range t.cells {
			figures[row] = map[int]float64{}
			for i, c := range cells {
				figures[row][r.sizes[i]] = 1000 * c.elapsed.Seconds()
			}
		}
	}
	return string(testutil.Must(json.Marshal(figures)))
}

func formatDuration(d time.Duration) string {
	switch ms := 1000 * d.Seconds(); {
	case ms >= 1000:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return strconv.FormatFloat(ms, 'g', 2, 64) + " ms"
	}
}

func formatRatio(d, to time.Duration) string { return fmt.Sprintf(" (%.1f×)", float64(d)/float64(to)) }

func formatMemory(bytes int64) string { return fmt.Sprintf(", %d MiB", bytes>>20) }

func computeMedian(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
