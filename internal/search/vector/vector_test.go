package vector

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"golang.org/x/sys/cpu"
)

func randomSum(random *rand.Rand) (s Sum) {
	for i := range s {
		s[i] = float32(random.NormFloat64())
	}
	return s
}

func TestKernels_MatchPortable(t *testing.T) {
	if runtime.GOARCH != "arm64" && (runtime.GOARCH != "amd64" || !cpu.X86.HasAVX2) {
		t.Skip("this processor has no assembly kernels, so the portable code would be compared with itself")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		a, b := randomSum(random), randomSum(random)
		query := a.ToQuery()
		packed := b.Pack()
		if trial < 2 { // the largest products, of either sign
			for i := range query.values {
				query.values[i] = int8(127 - 254*trial)
				packed[i/2] = 0xff
			}
		}
		var fastCosines, slowCosines [2]float32
		pair := []Packed{a.Pack(), packed}
		ComputeCosines(&query, fastCosines[:], pair)
		computeCosinesPortable(&query, slowCosines[:], &pair[0], PackedBytes)
		if fastCosines != slowCosines {
			t.Fatalf("cosines = %v, expected %v", fastCosines, slowCosines)
		}
		actual, expected := a, a
		addScaled(&actual, &packed, b[0])
		addScaledPortable(&expected, &packed, b[0])
		if actual != expected {
			t.Fatal("addScaled differs")
		}
		rows := []Layer{Layer(a[:]), Layer(b[:]), Layer(a[64:])}
		fast := Layer(b[64:])
		slow := Layer(b[64:])
		fast.AddProducts(rows, b[:3])
		addProductsPortable(&slow, rows, b[:3])
		if fast != slow {
			t.Fatal("addProducts differs")
		}
	}
}

func TestPack_PreservesCosines(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		a := randomSum(random)
		b := randomSum(random)
		mix := random.Float32()*4 - 2
		var product float32
		for i := range b {
			b[i] += mix * a[i]
			product += a[i] * b[i]
		}
		expected := product / a.Length() / b.Length()
		packedA := a.Pack()
		packedB := b.Pack()
		for _, query := range []QueryVector{a.ToQuery(), packedA.ToQuery()} {
			if actual := query.Cosine(&packedB); math.Abs(float64(actual-expected)) > 0.04 {
				t.Fatalf("cosine = %v, expected %v", actual, expected)
			}
		}
	}
	var nothing Sum
	some := randomSum(random)
	if query, packed := some.ToQuery(), nothing.Pack(); query.Cosine(&packed) != 0 {
		t.Error("an empty vector has a non-zero cosine")
	}
}
