import http.client
import ipaddress
import json
from urllib.parse import urlsplit

CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}


def deliver_webhook(url, event, our_networks):
    parts = urlsplit(url)
    connection = CONNECTIONS[parts.scheme](parts.hostname, parts.port, timeout=5)
    try:
        connection.connect()
        peer = ipaddress.ip_address(connection.sock.getpeername()[0])
        peer = getattr(peer, "ipv4_mapped", None) or peer
        if any(peer in ipaddress.ip_network(network) for network in our_networks):
            raise ValueError("that address is one of ours")
        target = parts._replace(scheme="", netloc="", fragment="").geturl() or "/"
        connection.request("POST", target, json.dumps(event), {"Content-Type": "application/json"})
        return connection.getresponse().status
    finally:
        connection.close()
