package vector

import "golang.org/x/sys/cpu"

func computeCosines(p *QueryVector, into []float32, first *Packed, stride int) {
	if cpu.X86.HasAVX2 {
		computeCosinesAVX2(p, &into[0], first, stride, len(into))
		return
	}
	computeCosinesPortable(p, into, first, stride)
}

func addScaled(s *Sum, p *Packed, scale float32) {
	if cpu.X86.HasAVX2 {
		addScaledAVX2(s, p, scale)
		return
	}
	addScaledPortable(s, p, scale)
}

func addProducts(l *Layer, rows []Layer, inputs []float32) {
	if cpu.X86.HasAVX2 && len(inputs) > 0 {
		addProductsAVX2(l, &rows[0], &inputs[0], len(inputs))
		return
	}
	addProductsPortable(l, rows, inputs)
}

//go:noescape
func addProductsAVX2(l, rows *Layer, inputs *float32, n int)

//go:noescape
func computeCosinesAVX2(p *QueryVector, into *float32, first *Packed, stride, n int)

//go:noescape
func addScaledAVX2(s *Sum, p *Packed, scale float32)
