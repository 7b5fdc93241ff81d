from flask import Flask, redirect, request

app = Flask(__name__)

HOME = "https://www.fernwood.example/"


@app.get("/language/<any(en, fr, de):code>")
def switch_language(code):
    response = redirect(request.args.get("back", HOME))
    response.set_cookie("lang", code)
    return response
