import hmac
import json
import socket

from money import bearer


def test_an_event_is_signed_and_sent_to_each_endpoint(ada, network):
    targets = {"127.9.0.1": "/", "127.9.255.254": "/in/a%20b@c?k=1&u=127.0.0.1"}
    targets["127.9.10.7"] = "/" + "p" * 1900
    endpoints = [ada.endpoint(target, host=host) for host, target in targets.items()]
    data = {"name": 'José "O\'Brien" <李>', "lines": [1, 2.5, None], "memo": "m" * 48_000}
    event = ada.publish(**data)
    for host, (path, target, secret) in zip(targets, endpoints, strict=True):
        wanted = {"event_id": event, "status": 200, "response": "ok"}
        assert ada.deliveries(path)[0].items() >= wanted.items()
        [request] = network.at(target)
        assert (request.method, request.host) == ("POST", host)
        assert json.loads(request.body) == {"id": event, "type": "invoice.paid", "data": data}
        signature = hmac.new(secret.encode(), request.body, "sha256").hexdigest()
        assert request.headers["Webhook-Signature"].lower() == signature


def test_an_endpoint_is_moved_and_removed(ada, network):
    path, target, _ = ada.endpoint()
    events = [ada.publish(n=1)]
    ada.deliveries(path)
    ada.client.patch(path, json={"url": network.url("/new", "127.9.3.3")}).expect(200)
    events.append(ada.publish(n=2))
    assert [one["event_id"] for one in ada.deliveries(path, 2)] == events
    ada.client.delete(path).expect(204)
    assert ada.client.get(f"{path}/deliveries").status == 404
    ada.flush()
    assert (len(network.at(target)), len(network.at("/new"))) == (1, 1)


def test_failures_are_listed(ada):
    failing, _, _ = ada.endpoint("/?status=503&text=abcd&times=5000")
    with socket.socket() as closed:
        closed.bind(("127.9.0.2", 0))
        for scheme in ("http", "https"):
            url = f"{scheme}://127.9.0.2:{closed.getsockname()[1]}/in"
            assert ada.add(url).expect(201).json()["url"] == url
        ada.publish()
        assert [ada.deliveries(path)[0]["status"] for path in ada.made] == [503, 0, 0]
    assert ada.deliveries(failing)[0]["response"] == "abcd" * 250


def test_a_customer_may_have_twenty_endpoints(service, ada, network):
    for _ in range(20):
        ada.endpoint()
    ada.publish()
    assert service.until(lambda: len(network.seen) == 20)
    service.settle()


def test_faulty_calls_are_refused(service, ada, network):
    assert service.post("/endpoints", json={"url": network.url("/")}).status == 401
    assert ada.client.delete("/endpoints/987654321").status == 404
    for url in ("", 7, network.url("/").replace("http", "ftp")):
        assert ada.add(url).status == 400
    product = bearer(service, ada.product_token)
    assert product.post("/events", json={"customer": ada.id, "data": {}}).status == 400
