import ipaddress
import socket
from urllib.parse import urlsplit

import requests


def deliver_webhook(url, event, our_networks):
    address = ipaddress.ip_address(socket.gethostbyname(urlsplit(url).hostname))
    if any(address in ipaddress.ip_network(network) for network in our_networks):
        raise ValueError("that address is one of ours")
    return requests.post(url, json=event, allow_redirects=False, timeout=5).status_code
