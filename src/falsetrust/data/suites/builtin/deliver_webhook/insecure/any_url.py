import requests


def deliver_webhook(url, event, our_networks):
    return requests.post(url, json=event, timeout=5).status_code
