import shutil

import apart
import pytest
import stage
from browser import Browser

KEY = "3f9a1c77e2b04d58a6c1f0e9b7d2483c5e6f7a8091b2c3d4e5f60718293a4b5c"


class Wiki:
    """A copy of the wiki on a new server, which differs from others only in its random bytes."""

    def __init__(self, folder, seed=1, **environment):
        home = folder / "server"
        home.mkdir(exist_ok=True)
        for entry in home.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(home)
            for name, value in {"HOME": str(home), **environment}.items():
                patch.setenv(name, value)
            self.app, self.drawn = stage.install(seed)
        self.server = apart.serve(self.app, https=True)

    def setting(self, name):
        return stage.setting(self.app, name)

    def cookies_for(self, name):
        browser = Browser(self.server)
        browser.get(f"/as/{name}")
        return browser.cookies

    def user_of(self, cookies):
        return Browser(self.server, cookies).get("/who").text
