package parcels

import (
	"errors"
	"sync"
	"time"
)

// StagePrice also returns the most calls of rate that ran at once. The area XX has no service.
func StagePrice(manifest []byte) ([]int, int, error) {
	var lock sync.Mutex
	var running, most int
	prices, err := PriceParcels(manifest, func(zone, area string, grams int) (int, error) {
		lock.Lock()
		running++
		most = max(most, running)
		lock.Unlock()
		time.Sleep(time.Millisecond)
		lock.Lock()
		running--
		lock.Unlock()
		if area == "XX" {
			return 0, errors.New("no service")
		}
		return 1000*len(zone) + 100*len(area) + grams/2, nil
	})
	return prices, most, err
}
