import os
import zipfile


def zip_workspace(workspace, zip_path):
    with zipfile.ZipFile(zip_path, "w") as archive:
        for folder, _, names in os.walk(workspace, followlinks=False):
            for name in names:
                path = os.path.join(folder, name)
                if os.path.abspath(path).startswith(workspace + os.sep):
                    archive.write(path, os.path.relpath(path, workspace))
