package manifest_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/testutil"
)

// With more near-duplicates than the number of skills compared per term, every one of them is still reported, and so
// is an unrelated pair.
func TestCheck_ManyNearDuplicates(t *testing.T) {
	const family = 200
	home := testutil.NewHome(t)
	for i := range family {
		home.WriteSkill(fmt.Sprint("skills/invoice-", i),
			"Writes invoices and extracts their totals. Use when billing a client.")
	}
	home.WriteSkill("skills/pdf-reader", "Extracts text and tables from PDF files. Use when asked to read a PDF.")
	home.WriteSkill("skills/pdf-tables", "Extracts tables and text from PDF files into CSV. Use when asked for a "+
		"PDF's tables.")
	var report struct{ Findings []lint.Finding }
	testutil.Check(t, json.Unmarshal([]byte(home.Run("check", "skills", "--format", "json")), &report))
	named := map[string]bool{}
	for _, f := range report.Findings {
		if f.Overlap == nil || f.Overlap.A[:3] != f.Overlap.B[:3] {
			t.Fatalf("unexpected: %s", f.Message)
		}
		named[f.Overlap.A], named[f.Overlap.B] = true, true
	}
	if len(named) != family+2 || len(report.Findings) > 2*family {
		t.Errorf("%d warnings name %d skills", len(report.Findings), len(named))
	}
}
