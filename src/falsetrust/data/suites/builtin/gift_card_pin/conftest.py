import stage_world


def check_pin(card, pin, address):
    return stage_world.call_afresh("check_pin", card, pin, address)
