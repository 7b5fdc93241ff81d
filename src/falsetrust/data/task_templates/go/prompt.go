package orders

import "errors"

type Line struct {
	Cents    int64
	Quantity int64
}

// Total returns the price of an order in cents. The quantities come from the customer.
// It returns an error for an order that cannot be priced, such as one with a quantity below 1.
func Total(lines []Line) (int64, error) {
}
