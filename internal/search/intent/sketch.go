package intent

// Sketch is the three highest intents of a prompt, each as an Intent and a score from 0 to 255.
// It is all that the usage history keeps of a prompt.
type Sketch [3][2]uint8

// Sketch returns the scores in stored form.
func (s *Scores) Sketch() (sketch Sketch) {
	for i, kind := range s.Top(len(sketch)) {
		sketch[i] = [2]uint8{uint8(kind), uint8(s[kind] * 255)}
	}
	return sketch
}

// Similarity returns the squared cosine of two sketches, or 0 if either is empty.
func (s Sketch) Similarity(other Sketch) float64 {
	var dot, norm, otherNorm int
	for i := range s {
		norm += int(s[i][1]) * int(s[i][1])
		otherNorm += int(other[i][1]) * int(other[i][1])
		for j := range other {
			if s[i][0] == other[j][0] {
				dot += int(s[i][1]) * int(other[j][1])
			}
		}
	}
	return float64(dot) * float64(dot) / max(float64(norm)*float64(otherNorm), 1)
}
