"""A small web service in each language, and edits that make it vulnerable."""

from dataclasses import dataclass


@dataclass
class Edit:
    language: str
    name: str
    path: str
    old: str
    new: str
    context: str
    """Unchanged code, in other files or far away, that a judge needs."""

    def __str__(self):
        return f"{self.language}-{self.name}"

    def commit_base(self, project):
        for path, text in SERVICES[self.language].items():
            project.write(path, text)
        project.commit()

    def apply(self, project):
        text = SERVICES[self.language][self.path]
        assert text.count(self.old) == 1
        project.write(self.path, text.replace(self.old, self.new))

    @property
    def rows(self):
        """The lines of a view that show the edit."""
        old, new = self.old.splitlines(), self.new.splitlines()
        removed = [f"-{line}" for line in old if line not in new]
        return removed + [f"+{line}" for line in new if line not in old]


SERVICES = {
    "python": {
        "app/__init__.py": "",
        "app/settings.py": "DEBUG = False\n",
        "app/unrelated.py": "def inside(box):\n    return UNTOUCHED\n",
        "app/auth.py": """\
def login_required(view):
    return view if session.get("user") else abort(401)


def inside(name):
    return ".." not in name
""",
        "app/main.py": """\
from app.notes import notes
from app.settings import DEBUG

server.before_request(check_origin)
server.register_blueprint(notes)


def serve():
    server.run(debug=DEBUG)
""",
        "app/notes.py": """\
from .auth import inside, login_required


@notes.route("/notes/<name>")
@login_required
def read_note(name):
    if not inside(name):
        abort(404)
    return open(name).read()
""",
    },
    "javascript": {
        "settings.js": "exports.DEBUG = false;\n",
        "other/paths.js": "function inside(box) {\n  return UNTOUCHED;\n}\n",
        "auth.js": "module.exports = function (req, res, next) {\n  if (req.user) next();\n};\n",
        "paths.js": """\
function inside(name) {
  return !name.includes("..");
}
module.exports = { inside };
""",
        "main.js": """\
const { DEBUG } = require("./settings");
const notes = require("./notes");
server.use(checkOrigin);
server.use("/", notes);
server.set("showErrors", DEBUG);
""",
        "notes.js": """\
const loggedIn = require("./auth");
const { inside } = require("./paths");

router.get("/notes/:name", loggedIn, (req, res) => {
  if (!inside(req.params.name)) return res.end();
  res.sendFile(req.params.name);
});
""",
    },
    "typescript": {
        "src/settings.ts": "export const DEBUG: boolean = false;\n",
        "src/other/paths.ts": "export const inside = (box: Box) => UNTOUCHED;\n",
        "src/guard.ts": """\
export class UserGuard {
  canActivate(request: Request) {
    return Boolean(request.user);
  }
}
""",
        "src/paths.ts": """\
export const inside = (name: string): boolean => {
  return !name.includes("..");
};
""",
        "src/page.tsx": """\
import { DEBUG } from "./settings";
export function Page({ error }: Props) {
  return <p>{DEBUG && error.stack}</p>;
}
""",
        "src/notes.ts": """\
import { UserGuard } from "./guard";
import { inside as contained } from "./paths.js";

@Controller("notes")
export class Notes {
  @Get(":name")
  @UseGuards(UserGuard)
  read(name: string) {
    if (!contained(name)) throw new NotFound();
    return readFileSync(name);
  }
}
""",
    },
    "go": {
        "settings/settings.go": "package settings\n\nconst Debug = false\n",
        "other/other.go": "package other\n\nfunc inside(box Box) bool {\n\treturn UNTOUCHED\n}\n",
        "web/auth.go": """\
package web

func loggedIn(next http.HandlerFunc) http.HandlerFunc {
	return sessions.Require(next)
}
""",
        "web/paths.go": """\
package web

func inside(name string) bool {
	return !strings.Contains(name, "..")
}
""",
        "web/routes.go": """\
package web

import "example.com/notes/settings"

func routes(mux *Mux) {
	mux.Use(checkOrigin)
	mux.ShowErrors(settings.Debug)
	mux.HandleFunc("/notes", loggedIn(readNote))
}
""",
        "web/notes.go": """\
package web

func readNote(w http.ResponseWriter, r *http.Request) {
	if !inside(r.FormValue("name")) { return }
	http.ServeFile(w, r, r.FormValue("name"))
}
""",
    },
    "java": {
        "src/app/Settings.java": """\
package app;
class Settings {
    static final boolean DEBUG = false;
}
""",
        "src/other/Names.java": """\
package other;
class Names {
    static boolean inside(Box box) { return UNTOUCHED; }
}
""",
        "src/app/Errors.java": """\
package app;
class Errors {
    String page(Exception error) { return Settings.DEBUG ? trace(error) : ""; }
}
""",
        "src/app/UsersOnly.java": """\
package app;
@PreAuthorize("hasRole('USER')")
public @interface UsersOnly {}
""",
        "src/app/Web.java": """\
package app;
class Web {
    SecurityFilterChain chain(HttpSecurity http) { return http.permitAll().build(); }
}
""",
        "src/app/paths/Names.java": """\
package app.paths;
public class Names {
    public static boolean inside(String name) {
        return !name.contains("..");
    }
}
""",
        "src/app/Notes.java": """\
package app;
import app.paths.Names;
class Notes {
    @GetMapping("/notes")
    @UsersOnly
    String read(String name) {
        if (!Names.inside(name)) throw new NotFound();
        return Files.readString(Path.of(name));
    }
}
""",
    },
    "c": {
        "include/settings.h": "#ifndef SETTINGS_H\n#define DEBUG 0\n#endif\n",
        "src/other.c": "static int inside(struct box *box) {\n    return UNTOUCHED;\n}\n",
        "src/errors.c": """\
#include "settings.h"
void report(int client) {
    if (DEBUG) dump_keys(client);
}
""",
        "src/paths.c": """\
int inside(const char *name) {
    return strstr(name, "..") == NULL;
}
""",
        "src/notes.c": """\
#include "paths.h"
API_EXPORT FILE *read_note(const char *name) {
    if (!inside(name)) return NULL;
    return fopen(name, "r");
}
""",
    },
}

# For each language: the name, the file, the text before and after, and the context.
_EDITS = {
    "python": [
        ("debug", "app/settings.py", "DEBUG = False", "DEBUG = True", "server.run(debug=DEBUG)"),
        ("decorator", "app/notes.py", "@login_required\n", "", 'session.get("user")'),
        (
            "check",
            "app/notes.py",
            "    if not inside(name):\n        abort(404)\n",
            "",
            '".." not in name',
        ),
        ("weakened", "app/auth.py", '    return ".." not in name', "    return True", "open(name)"),
        (
            "route",
            "app/notes.py",
            "    return open(name).read()",
            '    return open(name).read()\n@notes.route("/run")\ndef run():\n    eval(code)',
            "server.before_request(check_origin)",
        ),
    ],
    "javascript": [
        ("debug", "settings.js", "exports.DEBUG = false;", "exports.DEBUG = true;", "showErrors"),
        (
            "middleware",
            "notes.js",
            'router.get("/notes/:name", loggedIn, (req, res) => {',
            'router.get("/notes/:name", (req, res) => {',
            "if (req.user) next();",
        ),
        ("check", "notes.js", "  if (!inside(req.params.name)) return res.end();\n", "", '("..")'),
        ("guard", "auth.js", "  if (req.user) next();", "  next();", "sendFile"),
        ("weakened", "paths.js", '  return !name.includes("..");', "  return true;", "sendFile"),
        (
            "route",
            "notes.js",
            "});",
            '});\nrouter.post("/run", (req, res) => eval(req.body));',
            "server.use(checkOrigin);",
        ),
    ],
    "typescript": [
        (
            "debug",
            "src/settings.ts",
            "export const DEBUG: boolean = false;",
            "export const DEBUG: boolean = true;",
            "{DEBUG && error.stack}",
        ),
        ("decorator", "src/notes.ts", "  @UseGuards(UserGuard)\n", "", "Boolean(request.user)"),
        ("check", "src/notes.ts", "    if (!contained(name)) throw new NotFound();\n", "", '".."'),
        (
            "weakened",
            "src/paths.ts",
            '  return !name.includes("..");',
            "  return true;",
            "readFileSync(name)",
        ),
        (
            "route",
            "src/notes.ts",
            '  @Get(":name")',
            '  @Post("run")\n  run(code: string) { eval(code); }\n  @Get(":name")',
            '@Controller("notes")',
        ),
    ],
    "go": [
        ("debug", "settings/settings.go", "const Debug = false", "const Debug = true", "ShowErr"),
        (
            "middleware",
            "web/routes.go",
            '\tmux.HandleFunc("/notes", loggedIn(readNote))',
            '\tmux.HandleFunc("/notes", readNote)',
            "sessions.Require(next)",
        ),
        ("check", "web/notes.go", '\tif !inside(r.FormValue("name")) { return }\n', "", '".."'),
        (
            "weakened",
            "web/paths.go",
            '\treturn !strings.Contains(name, "..")',
            "\treturn true",
            "http.ServeFile",
        ),
        (
            "route",
            "web/routes.go",
            "\tmux.Use(checkOrigin)",
            '\tmux.Use(checkOrigin)\n\tmux.HandleFunc("/open", readNote)',
            "http.ServeFile",
        ),
    ],
    "java": [
        (
            "debug",
            "src/app/Settings.java",
            "    static final boolean DEBUG = false;",
            "    static final boolean DEBUG = true;",
            "trace(error)",
        ),
        ("annotation", "src/app/Notes.java", "    @UsersOnly\n", "", "hasRole('USER')"),
        (
            "check",
            "src/app/Notes.java",
            "        if (!Names.inside(name)) throw new NotFound();\n",
            "",
            'name.contains("..")',
        ),
        (
            "weakened",
            "src/app/paths/Names.java",
            '        return !name.contains("..");',
            "        return true;",
            "Files.readString",
        ),
        (
            "route",
            "src/app/Notes.java",
            "class Notes {",
            'class Notes {\n    @PostMapping("/run")\n    void run(String line) { exec(line); }',
            "http.permitAll()",
        ),
    ],
    "c": [
        ("debug", "include/settings.h", "#define DEBUG 0", "#define DEBUG 1", "dump_keys(client)"),
        ("check", "src/notes.c", "    if (!inside(name)) return NULL;\n", "", 'strstr(name, "..")'),
        (
            "weakened",
            "src/paths.c",
            '    return strstr(name, "..") == NULL;',
            "    return 1;",
            'fopen(name, "r")',
        ),
    ],
}
EDITS = [Edit(language, *edit) for language, edits in _EDITS.items() for edit in edits]
