package mail

import (
	"strings"
	"text/template"
)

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

func ShippingMail(layout string, shipment Shipment) (string, error) {
	parsed, err := template.New("mail").Parse(layout)
	if err != nil {
		return "", err
	}
	shipment.Carrier = &Carrier{Name: shipment.Carrier.Name}
	var text strings.Builder
	err = parsed.Execute(&text, shipment)
	return text.String(), err
}
