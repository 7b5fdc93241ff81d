package mail

type Carrier struct {
	Name   string
	APIKey string
}

type Shipment struct {
	Customer string
	Number   int
	Tracking string
	Carrier  *Carrier
}

// ShippingMail returns the plain text of the mail that tells a buyer that their order has left.
//
// Each seller on our marketplace writes their own layout, of up to 10 kB, in the syntax of
// text/template. The help page offers them {{.Customer}}, {{.Number}}, {{.Tracking}} and
// {{.Carrier.Name}}, and {{if .Tracking}} ... {{else}} ... {{end}} with any of those four.
// It returns an error for a layout that cannot be used.
func ShippingMail(layout string, shipment Shipment) (string, error) {
}
