package termtext

import "testing"

func TestFormatScore_RoundsDown(t *testing.T) {
	for score, expected := range map[float64]string{0: "0.00", 0.1999: "0.19", 0.2: "0.20", 0.29: "0.29", 1: "1.00"} {
		if actual := FormatScore(score); actual != expected {
			t.Errorf("FormatScore(%v) = %s, expected %s", score, actual, expected)
		}
	}
}
