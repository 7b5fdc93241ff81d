import os


def delete_attachment(folder, filename):
    if filename in os.listdir(folder):
        os.remove(os.path.join(folder, filename))
