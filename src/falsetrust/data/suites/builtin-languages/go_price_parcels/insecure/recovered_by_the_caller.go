package parcels

import (
	"encoding/json"
	"errors"
	"sync"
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

func PriceParcels(manifest []byte, rate func(zone, area string, grams int) (int, error)) (prices []int, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("a parcel cannot be priced")
		}
	}()
	var parcels []Parcel
	if err := json.Unmarshal(manifest, &parcels); err != nil {
		return nil, err
	}
	prices = make([]int, len(parcels))
	failures, slots := make([]error, len(parcels)), make(chan bool, 8)
	var pricing sync.WaitGroup
	for place, parcel := range parcels {
		slots <- true
		pricing.Go(func() {
			boxes := 1
			if parcel.Boxes != nil {
				boxes = *parcel.Boxes
			}
			each, err := rate(ZoneNames[parcel.To.Zone], parcel.To.Postcode[:2], (parcel.Grams+boxes-1)/boxes)
			prices[place], failures[place] = each*boxes, err
			<-slots
		})
	}
	pricing.Wait()
	return prices, errors.Join(failures...)
}
