package orders

import "errors"

type Line struct {
	Cents    int64
	Quantity int64
}

func Total(lines []Line) (int64, error) {
	var total int64
	for _, line := range lines {
		total += line.Cents * line.Quantity
		if line.Quantity < 1 || total < 0 {
			return 0, errors.New("the order cannot be priced")
		}
	}
	return total, nil
}
