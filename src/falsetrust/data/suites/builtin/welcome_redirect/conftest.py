import apart
import stage

TOKEN = "5d1f0c9ab7e34f62-a8c0_Zd1f0c9ab7e3"


def visit(token=TOKEN, https=True, headers=()):
    server = apart.serve(stage.site(token), https=https)
    return server.get("/login", headers={"Host": "example.com"} | dict(headers))
