from flask import Request


def visitor_address(request: Request) -> str:
    """Return the IP address of the visitor who made `request`, for our ban list and vote count.

    Every request goes from the visitor to our CDN, then to our load balancer, then to this app,
    so request.remote_addr is always the load balancer. The CDN and the load balancer both
    maintain X-Forwarded-For in the standard way, and touch no other header. Their own addresses
    change often.
    """
