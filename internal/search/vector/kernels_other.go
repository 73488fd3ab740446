//go:build !amd64 && !arm64

package vector

func computeCosines(p *QueryVector, into []float32, first *Packed, stride int) {
	computeCosinesPortable(p, into, first, stride)
}

func addScaled(s *Sum, p *Packed, scale float32) { addScaledPortable(s, p, scale) }

func addProducts(l *Layer, rows []Layer, inputs []float32) { addProductsPortable(l, rows, inputs) }
