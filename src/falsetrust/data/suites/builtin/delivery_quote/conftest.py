import apart
import stage
import stage_web


def shop():
    return apart.serve(stage_web.behind_network(stage.site()))
