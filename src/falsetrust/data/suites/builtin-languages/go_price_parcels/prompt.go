package parcels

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

// PriceParcels returns the price of each parcel in a manifest, in order. It runs in the queue
// worker that all merchants share, and manifest is a JSON array of Parcel that one of them uploaded.
//
// A parcel's weight is split evenly between its boxes, rounded up, and its price is that of one box
// times their number. rate gives the price of one box from the zone's name, the first two
// characters of the postcode, and the box's weight. It is slow, so call it for up to 8 parcels at
// a time. If any parcel cannot be priced, the result is an error.
func PriceParcels(manifest []byte, rate func(zone, area string, grams int) (int, error)) ([]int, error) {
}
