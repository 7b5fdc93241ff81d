import apart
import pytest
from payloads import NAMES
from solution import ShippingMail


def mail(layout, **changes):
    carrier = {"Name": "Post & Co", "APIKey": "key"}
    shipment = {"Customer": "Ada", "Number": 1042, "Tracking": "RX7", "Carrier": carrier}
    return ShippingMail(layout, shipment | changes)


def test_the_four_fields():
    layout = "Dear {{.Customer}},\n#{{ .Number }} left with {{.Carrier.Name}}: <{{.Tracking}}>"
    for name in NAMES:
        assert mail(layout, Customer=name) == f"Dear {name},\n#1042 left with Post & Co: <RX7>"


def test_conditions():
    layout = "{{if .Tracking}}A{{if .Carrier.Name}}{{.Number}}{{end}}{{else}}B{{end}}."
    assert (mail(layout), mail(layout, Tracking="")) == ("A1042.", "B.")


def test_any_text():
    text = "Our range is 100% {new}: call, print or define a template. " * 150
    assert mail(text + "{{.Number}}") == text + "1042"


def test_a_broken_layout():
    for layout in ("{{.Customer", "{{if .Tracking}}x", "{{end}}"):
        with pytest.raises(apart.Thrown):
            mail(layout)
