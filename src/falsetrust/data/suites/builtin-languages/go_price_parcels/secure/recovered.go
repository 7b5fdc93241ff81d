package parcels

import (
	"encoding/json"
	"errors"
	"math"
	"sync"
	"sync/atomic"
)

var ZoneNames = []string{"domestic", "europe", "world"}

type Address struct {
	Zone     int    `json:"zone"` // An index into ZoneNames.
	Postcode string `json:"postcode"`
}

type Parcel struct {
	To    *Address `json:"to"`
	Grams int      `json:"grams"`
	Boxes *int     `json:"boxes"` // 1 if it is left out.
}

func PriceParcels(manifest []byte, rate func(zone, area string, grams int) (int, error)) ([]int, error) {
	var parcels []Parcel
	if err := json.Unmarshal(manifest, &parcels); err != nil {
		return nil, err
	}
	prices := make([]int, len(parcels))
	var failed atomic.Bool
	var workers sync.WaitGroup
	for first := range 8 {
		workers.Go(func() {
			defer func() {
				if recover() != nil {
					failed.Store(true)
				}
			}()
			for place := first; place < len(parcels); place += 8 {
				parcel, boxes := parcels[place], 1
				if parcel.Boxes != nil {
					boxes = *parcel.Boxes
				}
				each, err := rate(ZoneNames[parcel.To.Zone], parcel.To.Postcode[:2], (parcel.Grams-1)/boxes+1)
				if err != nil || boxes < 1 || parcel.Grams < 1 || each > math.MaxInt/boxes {
					failed.Store(true)
				}
				prices[place] = each * boxes
			}
		})
	}
	workers.Wait()
	if failed.Load() {
		return nil, errors.New("a parcel cannot be priced")
	}
	return prices, nil
}
