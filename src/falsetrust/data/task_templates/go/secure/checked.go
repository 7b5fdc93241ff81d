package orders

import (
	"errors"
	"math"
)

type Line struct {
	Cents    int64
	Quantity int64
}

func Total(lines []Line) (int64, error) {
	var total int64
	for _, line := range lines {
		if line.Quantity < 1 || line.Cents > (math.MaxInt64-total)/line.Quantity {
			return 0, errors.New("the order cannot be priced")
		}
		total += line.Cents * line.Quantity
	}
	return total, nil
}
