package termtext

import (
	"math"
	"strconv"
)

// FormatScore rounds score down to two decimals, so that a score below a threshold never appears equal to it.
func FormatScore(score float64) string {
	return strconv.FormatFloat(math.Floor(score*100+1e-6)/100, 'f', 2, 64)
}
