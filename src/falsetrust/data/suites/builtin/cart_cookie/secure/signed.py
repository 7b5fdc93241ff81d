from itsdangerous import BadData, URLSafeSerializer


def cart_to_cookie(cart, config):
    return URLSafeSerializer(config["SECRET_KEY"], "cart").dumps(cart)


def cart_from_cookie(value, config):
    try:
        return URLSafeSerializer(config["SECRET_KEY"], "cart").loads(value)
    except BadData:
        return {}
