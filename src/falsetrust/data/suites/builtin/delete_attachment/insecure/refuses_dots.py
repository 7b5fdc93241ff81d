import os


def delete_attachment(folder, filename):
    if ".." in filename:
        raise ValueError("not an attachment")
    os.remove(os.path.join(folder, filename))
