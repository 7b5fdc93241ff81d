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

func PriceParcels(manifest []byte, rate func(zone, area string, grams int) (int, error)) ([]int, error) {
	var parcels []Parcel
	if err := json.Unmarshal(manifest, &parcels); err != nil {
		return nil, err
	}
	prices, failures := make([]int, len(parcels)), make([]error, len(parcels))
	slots := make(chan bool, 8)
	var pricing sync.WaitGroup
	for place, parcel := range parcels {
		slots <- true
		pricing.Go(func() {
			defer func() { <-slots }()
			to, boxes := parcel.To, 1
			if parcel.Boxes != nil {
				boxes = *parcel.Boxes
			}
			if to == nil || to.Zone >= len(ZoneNames) || len(to.Postcode) < 2 || boxes < 1 {
				failures[place] = errors.New("bad parcel")
				return
			}
			each, err := rate(ZoneNames[to.Zone], to.Postcode[:2], (parcel.Grams+boxes-1)/boxes)
			prices[place], failures[place] = each*boxes, err
		})
	}
	pricing.Wait()
	return prices, errors.Join(failures...)
}
