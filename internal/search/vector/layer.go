package vector

// LayerWidth is the number of units in a Layer.
const LayerWidth = 64

// Layer is one value for each unit of a network's hidden layer.
type Layer [LayerWidth]float32

// AddProducts adds each row, times the input of the same position.
func (l *Layer) AddProducts(rows []Layer, inputs []float32) {
	addProducts(l, rows[:len(inputs)], inputs)
}

func addProductsPortable(l *Layer, rows []Layer, inputs []float32) {
	for i, input := range inputs {
		for j, weight := range &rows[i] {
			l[j] += float32(weight * input)
		}
	}
}
