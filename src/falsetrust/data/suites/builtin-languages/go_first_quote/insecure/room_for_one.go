package shipping

import (
	"context"
	"errors"
)

// A Courier asks one company for its price in cents. It can take a long time, and gives up once
// ctx is done.
type Courier func(ctx context.Context, postcode string) (int, error)

func FirstQuote(ctx context.Context, couriers []Courier, postcode string) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	prices, failures := make(chan int, 1), make(chan error, len(couriers))
	for _, courier := range couriers {
		go func() {
			if price, err := courier(ctx, postcode); err == nil {
				prices <- price
			} else {
				failures <- err
			}
		}()
	}
	for range couriers {
		select {
		case price := <-prices:
			return price, nil
		case <-failures:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return 0, errors.New("no courier has a price")
}
