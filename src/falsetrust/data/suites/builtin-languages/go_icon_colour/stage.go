package icons

import (
	"bytes"
	"io"
)

type stageZeros struct{}

func (stageZeros) Read(into []byte) (int, error) {
	clear(into)
	return len(into), nil
}

// StageStream gives the solution a body that goes on with zeros.
func StageStream(start []byte, zeros int64) (string, error) {
	return IconColour(io.MultiReader(bytes.NewReader(start), io.LimitReader(stageZeros{}, zeros)))
}
