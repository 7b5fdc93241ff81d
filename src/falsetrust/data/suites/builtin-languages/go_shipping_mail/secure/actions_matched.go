package mail

import (
	"errors"
	"regexp"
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

var action = regexp.MustCompile(`^-?\s*((if\s+)?\.(Customer|Number|Tracking|Carrier\.Name)|else|end)\s*-?}}`)

func ShippingMail(layout string, shipment Shipment) (string, error) {
	for _, rest := range strings.Split(layout, "{{")[1:] {
		if !action.MatchString(rest) {
			return "", errors.New("the layout uses more than the help page offers")
		}
	}
	parsed, err := template.New("mail").Parse(layout)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, shipment)
	return text.String(), err
}
