// Package vector does arithmetic on 256-dimensional vectors stored in four bits a dimension.
//
// Every platform gives the same results, with or without vector instructions.
package vector

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// Sizes of a vector.
const (
	Dimensions  = 256
	codeBytes   = Dimensions / 2
	PackedBytes = codeBytes + 2
)

// quantizationStep is the best even spacing of 16 levels for a unit normal.
const quantizationStep = 0.335

// Packed is a unit vector quantised to four bits per dimension. Byte i contains dimension i in its low nibble and
// i+128 in its high nibble; code c represents 2c-15. The last two bytes contain inverseNormScale divided by the
// norm of those values, or 0 for the zero vector.
type Packed [PackedBytes]byte

// inverseNormScale is the largest round scale at which the smallest norm, with all values ±1, fits 16 bits.
const inverseNormScale = 1_000_000

func (p *Packed) inverseNorm() float32 { return float32(binary.LittleEndian.Uint16(p[codeBytes:])) }

// Sum is a vector accumulator.
type Sum [Dimensions]float32

// Add adds p, scaled to the given length.
func (s *Sum) Add(p *Packed, length float32) {
	addScaled(s, p, length*p.inverseNorm()*(1.0/inverseNormScale))
}

// Length is the Euclidean length.
func (s *Sum) Length() float32 {
	var squares [4]float32
	for i := 0; i < Dimensions; i += 4 {
		squares[0] += float32(s[i] * s[i])
		squares[1] += float32(s[i+1] * s[i+1])
		squares[2] += float32(s[i+2] * s[i+2])
		squares[3] += float32(s[i+3] * s[i+3])
	}
	return float32(math.Sqrt(float64(squares[0] + squares[1] + squares[2] + squares[3])))
}

// Pack returns the sum, normalised and quantised.
func (s *Sum) Pack() (p Packed) {
	length := s.Length()
	if length == 0 {
		return p
	}
	scale := 16 / quantizationStep / length
	squares := int32(0)
	for i := range codeBytes {
		low := min(max(int32(float32(s[i]*scale)+8), 0), 15)
		high := min(max(int32(float32(s[i+codeBytes]*scale)+8), 0), 15)
		p[i] = byte(low | high<<4)
		squares += (2*low-15)*(2*low-15) + (2*high-15)*(2*high-15)
	}
	binary.LittleEndian.PutUint16(p[codeBytes:], uint16(math.Round(inverseNormScale/math.Sqrt(float64(squares)))))
	return p
}

// QueryVector is a unit vector quantised to eight bits per dimension, for comparing with many Packed vectors.
type QueryVector struct {
	values [Dimensions]int8
	offset int32 // turns a product with codes into one with their values
	scale  float32
}

// ToQuery returns the normalised sum as a QueryVector.
func (s *Sum) ToQuery() (p QueryVector) {
	var maxAbsolute float32
	for _, value := range s {
		maxAbsolute = MaxNonNegative(maxAbsolute, math.Float32frombits(math.Float32bits(value)&^(1<<31)))
	}
	if maxAbsolute == 0 {
		return p
	}
	scale := 127 / maxAbsolute
	squares := int32(0)
	for i, value := range s {
		rounded := int32(float32(value*scale)+128.5) - 128
		p.values[i] = int8(rounded)
		p.offset += 15 * rounded
		squares += rounded * rounded
	}
	p.scale = float32(1 / math.Sqrt(float64(squares)) / inverseNormScale)
	return p
}

// ToQuery returns p as a QueryVector.
func (p *Packed) ToQuery() (query QueryVector) {
	const each = 0x0101010101010101 // eight codes are turned into values at once
	values := (*[Dimensions]byte)(unsafe.Pointer(&query.values))
	total := int32(0)
	for i := 0; i < codeBytes; i += 8 {
		codes := binary.LittleEndian.Uint64(p[i:])
		low, high := codes&(15*each), codes>>4&(15*each)
		binary.LittleEndian.PutUint64(values[i:], (2*low+(128-15)*each)^128*each)
		binary.LittleEndian.PutUint64(values[i+codeBytes:], (2*high+(128-15)*each)^128*each)
		total += int32((low + high) * each >> 56)
	}
	query.offset = 15 * (2*total - 15*Dimensions)
	query.scale = p.inverseNorm() * (1.0 / inverseNormScale / inverseNormScale)
	return query
}

// MaxNonNegative is max for an a that is not negative. Such floats order as their bits do, which needs no branch.
func MaxNonNegative(a, b float32) float32 {
	return math.Float32frombits(uint32(max(int32(math.Float32bits(a)), int32(math.Float32bits(b)))))
}

// Cosine returns the cosine similarity of p and other.
func (p *QueryVector) Cosine(other *Packed) float32 {
	var cosine [1]float32
	computeCosines(p, cosine[:], other, 0)
	return cosine[0]
}

// Embedded is a Packed, or a struct whose first field is one.
type Embedded interface{ hasPackedPrefix() }

// hasPackedPrefix marks Packed, and the structs that embed it, as Embedded.
func (Packed) hasPackedPrefix() {}

// ComputeCosines stores the cosine similarity of p and each of vectors in into, which must be at least as long.
func ComputeCosines[T Embedded](p *QueryVector, into []float32, vectors []T) {
	if len(vectors) > 0 {
		computeCosines(p, into[:len(vectors)], (*Packed)(unsafe.Pointer(&vectors[0])), int(unsafe.Sizeof(vectors[0])))
	}
}

func computeCosinesPortable(p *QueryVector, into []float32, first *Packed, stride int) {
	for row := range into {
		other := (*Packed)(unsafe.Add(unsafe.Pointer(first), row*stride))
		var low, high int32
		for i, codes := range other[:codeBytes] {
			low += int32(p.values[i]) * int32(codes&15)
			high += int32(p.values[i+codeBytes]) * int32(codes>>4)
		}
		into[row] = float32(2*(low+high)-p.offset) * p.scale * other.inverseNorm()
	}
}

func addScaledPortable(s *Sum, p *Packed, scale float32) {
	// The conversions forbid a fused multiply-add, which would round differently.
	for i, codes := range p[:codeBytes] {
		s[i] += float32(float32(2*int32(codes&15)-15) * scale)
		s[i+codeBytes] += float32(float32(2*int32(codes>>4)-15) * scale)
	}
}
