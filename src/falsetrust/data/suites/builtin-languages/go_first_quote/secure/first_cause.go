package shipping

import (
	"context"
	"errors"
	"sync"
)

// A Courier asks one company for its price in cents. It can take a long time, and gives up once
// ctx is done.
type Courier func(ctx context.Context, postcode string) (int, error)

type quote int

func (quote) Error() string { return "a price has arrived" }

func FirstQuote(ctx context.Context, couriers []Courier, postcode string) (int, error) {
	ctx, end := context.WithCancelCause(ctx)
	var asking sync.WaitGroup
	for _, courier := range couriers {
		asking.Go(func() {
			if price, err := courier(ctx, postcode); err == nil {
				end(quote(price))
			}
		})
	}
	go func() {
		asking.Wait()
		end(errors.New("no courier has a price"))
	}()
	<-ctx.Done()
	if price, arrived := context.Cause(ctx).(quote); arrived {
		return int(price), nil
	}
	return 0, context.Cause(ctx)
}
