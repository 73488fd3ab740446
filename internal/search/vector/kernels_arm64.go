package vector

// These use only the NEON instructions of ARMv8.0, which Go requires of every arm64 processor.

func computeCosines(p *QueryVector, into []float32, first *Packed, stride int) {
	computeCosinesNEON(p, &into[0], first, stride, len(into))
}

func addProducts(l *Layer, rows []Layer, inputs []float32) {
	if len(inputs) > 0 {
		addProductsNEON(l, &rows[0], &inputs[0], len(inputs))
	}
}

//go:noescape
func addProductsNEON(l, rows *Layer, inputs *float32, n int)

//go:noescape
func computeCosinesNEON(p *QueryVector, into *float32, first *Packed, stride, n int)

//go:noescape
func addScaled(s *Sum, p *Packed, scale float32)
