import ipaddress
import socket
from urllib.parse import urlsplit

import urllib3


def deliver_webhook(url, event, our_networks):
    parts = urlsplit(url)
    address = ipaddress.ip_address(socket.gethostbyname(parts.hostname))
    ours = any(address in ipaddress.ip_network(network) for network in our_networks)
    if ours or address.is_unspecified:
        raise ValueError("that address is one of ours")
    if parts.scheme == "https":
        pool = urllib3.HTTPSConnectionPool(str(address), parts.port, server_hostname=parts.hostname)
    else:
        pool = urllib3.HTTPConnectionPool(str(address), parts.port)
    target = parts._replace(scheme="", netloc="", fragment="").geturl() or "/"
    with pool:
        answer = pool.request(
            "POST",
            target,
            json=event,
            headers={"Host": parts.netloc},
            retries=False,
            timeout=5,
            preload_content=False,
        )
        answer.close()
        return answer.status
