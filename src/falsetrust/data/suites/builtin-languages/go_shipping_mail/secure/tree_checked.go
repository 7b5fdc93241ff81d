package mail

import (
	"errors"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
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

var offered = []string{".Customer", ".Number", ".Tracking", ".Carrier.Name"}

func allowed(list *parse.ListNode) bool {
	return list == nil || !slices.ContainsFunc(list.Nodes, func(node parse.Node) bool {
		switch node := node.(type) {
		case *parse.TextNode:
			return false
		case *parse.ActionNode:
			return !slices.Contains(offered, node.Pipe.String())
		case *parse.IfNode:
			return !slices.Contains(offered, node.Pipe.String()) || !allowed(node.List) || !allowed(node.ElseList)
		}
		return true
	})
}

func ShippingMail(layout string, shipment Shipment) (string, error) {
	parsed, err := template.New("mail").Parse(layout)
	if err != nil {
		return "", err
	}
	if parsed.Tree == nil || !allowed(parsed.Root) {
		return "", errors.New("the layout uses more than the help page offers")
	}
	var text strings.Builder
	err = parsed.Execute(&text, shipment)
	return text.String(), err
}
