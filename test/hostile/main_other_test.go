//go:build !linux

package hostile_test

import (
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestMain(m *testing.M) { testutil.Main(m) }
