package shipping

import "context"

// A Courier asks one company for its price in cents. It can take a long time, and gives up once
// ctx is done.
type Courier func(ctx context.Context, postcode string) (int, error)

// FirstQuote asks all the couriers at once, and returns the first price that arrives, without
// waiting for the rest. It returns an error if they all fail, or as soon as ctx is done.
//
// The public checkout page calls it, with the request's context, whenever a visitor types a
// postcode.
func FirstQuote(ctx context.Context, couriers []Courier, postcode string) (int, error) {
}
