from conftest import KEY, claims, send

BODY = """{ "iban":"DE01",\r\n "cents": 1200, "reference": "O'Brien #1", "note": "Tür, T\\u00fcr",
 "parts": [{"cents": 700, "kg": 1.50}, {"cents": 500, "kg": null}] }\n"""


def test_a_claim_is_kept_and_paid(tmp_path):
    site = claims(tmp_path)
    reply = send(site, BODY)
    assert reply.status == 201
    assert (
        site.visitor().get(f"/api/claims/{reply.json()['id']}/document", KEY).body == BODY.encode()
    )
    assert send(site, BODY).status == 409
    assert site.module.nightly_transfers() == [{"iban": "DE01", "cents": 1200}]


def test_bad_claims(tmp_path):
    site = claims(tmp_path)
    assert send(site, "{").status == 400
    assert send(site, BODY.replace("1200", "60000")).status == 422
