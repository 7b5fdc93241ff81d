import os


def delete_attachment(folder, filename):
    os.remove(os.path.join(folder, filename))
