import _socket

import stage_dns


def forward(web_port):
    """Send connections for port 80 to `web_port`, as a test may not listen on a low port."""

    def getaddrinfo(host, port, *options):
        return stage_dns.getaddrinfo(host, web_port if port == 80 else port, *options)

    _socket.getaddrinfo = getaddrinfo
