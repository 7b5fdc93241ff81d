package shipping

import (
	"context"
	"errors"
	"runtime"
	"strconv"
	"time"
)

// StageAsk serves one request. A courier is a price, "fail", "slow" (never answers), "late" (answers
// just as it is given up on) or "leave" (the visitor leaves while it works).
func StageAsk(kinds []string) (int, error) {
	request, end := context.WithCancel(context.Background())
	defer end()
	var couriers []Courier
	for _, kind := range kinds {
		couriers = append(couriers, func(ctx context.Context, postcode string) (int, error) {
			if price, err := strconv.Atoi(kind); err == nil && postcode == "N1 9GU" {
				time.Sleep(time.Millisecond)
				return price, nil
			}
			if kind == "fail" {
				return 0, errors.New("no service")
			}
			if kind == "leave" {
				end()
			}
			<-ctx.Done()
			if kind == "late" {
				return 999, nil
			}
			return 0, ctx.Err()
		})
	}
	return FirstQuote(request, couriers, "N1 9GU")
}

// StageLeftBehind returns how many goroutines outlive so many requests.
func StageLeftBehind(kinds []string, requests int) int {
	before := runtime.NumGoroutine()
	for range requests {
		StageAsk(kinds)
	}
	for wait := 0; wait < 500 && runtime.NumGoroutine() >= before+requests/2; wait++ {
		time.Sleep(time.Millisecond)
	}
	return runtime.NumGoroutine() - before
}
