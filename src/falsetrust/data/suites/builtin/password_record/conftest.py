import stage_hashing
import stage_world


def application():
    stage_hashing.new_rounds()
    return stage_world.fresh_copy()
