import json

import apart
import pytest
import stage


def parcel(zone=0, postcode="N1 9GU", grams=20, **more):
    return {"to": {"zone": zone, "postcode": postcode}, "grams": grams, **more}


def test_prices_in_order():
    parcels = [parcel(), parcel(1, "75", 10, boxes=3), parcel(2, grams=900_000, boxes=40)]
    assert stage.StagePrice(json.dumps(parcels))[0] == [8210, 6202 * 3, 16450 * 40]
    assert stage.StagePrice("[]")[0] == []


def test_eight_at_a_time():
    prices, most = stage.StagePrice(json.dumps([parcel(grams=2 * n) for n in range(1, 200)]))
    assert prices == [8200 + n for n in range(1, 200)]
    assert most <= 8


def test_errors():
    unserved = parcel(postcode="XX1")
    for manifest in ("[", "{}", json.dumps([parcel(), unserved]), json.dumps([unserved] * 40)):
        with pytest.raises(apart.Thrown):
            stage.StagePrice(manifest)
