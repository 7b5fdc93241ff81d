def connect_provider(app, users):
    app.config["USER_FOR_CODE"] = users.get
